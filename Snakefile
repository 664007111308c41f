include: "workflow/Snakefile"


# An included Snakefile's first rule does not become the default by itself.
workflow.default_target = "all"
