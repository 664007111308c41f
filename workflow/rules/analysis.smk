rule analyze:
    """One experiment's tables and figures, from the Parquet files alone."""
    input:
        rules.collect.output,
    output:
        [
            report(path, category="{experiment}", labels={"file": path.name})
            for path in analysis_files("{experiment}")
        ],
    log:
        paths.log("analyze-{experiment}"),
    conda:
        "../envs/shell.yaml"
    resources:
        mem_mb=lambda w, attempt: wiring.summary_memory(attempt),
        runtime=lambda w, attempt: wiring.summary_minutes(attempt),
    params:
        digest=code_digest("gpclust.cli.analyze"),
        results=results_folder,
    shell:
        command("analyze {params.results:q} --experiment {wildcards.experiment:q}")
