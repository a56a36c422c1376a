"""Keeping users' text as text in a terminal, in Markdown and in LaTeX."""

import re

from ..progress import printable

# pdfLaTeX has these only as commands of its mathematics.
_GREEK = (
    "alpha beta gamma delta varepsilon zeta eta theta iota kappa lambda mu nu xi - pi rho varsigma sigma tau upsilon "
    "varphi chi psi omega"
)
_SYMBOLS = (
    {chr(ord("α") + place): "o" if name == "-" else "\\" + name for place, name in enumerate(_GREEK.split())}
    | {"Γ": r"\Gamma", "Δ": r"\Delta", "Θ": r"\Theta", "Λ": r"\Lambda", "Π": r"\Pi", "Σ": r"\Sigma", "Φ": r"\Phi"}
    | {"Ω": r"\Omega", "µ": r"\mu", "±": r"\pm", "∞": r"\infty", "−": "-", "★": r"\star", "↓": r"\downarrow"}
    | {"≤": r"\le", "≥": r"\ge", "×": r"\times"}
)
LATEX = (
    {c: "\\" + c for c in "&%$#_{}"}
    | {c: f"{{{c}}}" for c in "[]*"}  # after a line's end, these would be read as its options
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "–": "--"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", '"': r"\texttt{\char34}"}
    | {symbol: f"${command}$" for symbol, command in _SYMBOLS.items()}
)
# The others would join what precedes them in a ligature.
SPECIAL = re.compile(f"[{re.escape(''.join(LATEX))}]|(?<=-)-|(?<=')'|`")
SUPERSCRIPTS = "⁻⁰¹²³⁴⁵⁶⁷⁸⁹"
_RAISED, _LOWERED = re.compile(f"[{SUPERSCRIPTS}]+"), str.maketrans(SUPERSCRIPTS, "-0123456789")
# An underscore between letters or digits is no markup.
_MARKUP = re.compile(r"[\\`*\[\]<>|&~$]|(?<![^\W_])_|_(?![^\W_])")


def one_line(text: str) -> str:
    return text if text.isprintable() else " ".join(printable(text).split())


def latex_text(text: str) -> str:
    text = SPECIAL.sub(lambda found: LATEX.get(found[0], "{}" + found[0]), text)
    return _RAISED.sub(lambda found: f"$^{{{found[0].translate(_LOWERED)}}}$", text)


def markdown_text(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", text)
