"""How functions are labelled in drawings of trees."""

SYMBOLS = {
    "add": "+",
    "sub": "\N{MINUS SIGN}",
    "mul": "\N{MULTIPLICATION SIGN}",
    "div": "\N{DIVISION SIGN}",
    "absadd": "|+|",
    "abssub": "|\N{MINUS SIGN}|",
    "max": "max",
    "min": "min",
    "ifpos": "if>0",
}
KEY = (
    "Arguments run from top to bottom. |+| and |\N{MINUS SIGN}| take the absolute value.",
    "if>0 gives its second argument where the first is positive, else its third.",
    "\N{DIVISION SIGN} gives 1 where the divisor is 0.",
)
FILLS = {"function": "#e8e8e8", "row": "#d3e8f7", "candidate": "#fbe3c4", "other": "#ffffff"}
