"""Whatever spends function evaluations: problems, designs and optimiser runs."""
