"""The CEC 2015 learning-based suite, which no library offers."""
