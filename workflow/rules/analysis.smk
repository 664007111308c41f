# An experiment's files depend on its config, which a wildcard cannot express.
for experiment in study.experiments:

    rule:
        """One experiment's tables and figures, from the Parquet files."""
        name:
            f"analyze_{experiment}"
        input:
            rules.collect.output,
        output:
            reported(None, study.analysis_files(experiment)),
        log:
            paths.log(f"analyze-{experiment}"),
        conda:
            "../envs/shell.yaml"
        resources:
            mem_mb=lambda w, attempt: wiring.summary_memory(attempt),
            runtime=lambda w, attempt: wiring.summary_minutes(attempt),
        params:
            digest=analysis_digest,
            results=results_folder(None),
            experiment=experiment,
        shell:
            command("analyze {params.results:q} --experiment {params.experiment:q}")

    rule:
        """One experiment as a target: its runs alone, and a results folder of its own."""
        name:
            target_name(experiment, study.experiments)
        input:
            [paths.result_table(table, experiment) for table in RESULT_TABLES],
        output:
            reported(experiment, [*study.analysis_files(experiment), *study_files()]),
        log:
            paths.log(f"only-{experiment}"),
        conda:
            "../envs/shell.yaml"
        resources:
            mem_mb=lambda w, attempt: wiring.summary_memory(attempt),
            runtime=lambda w, attempt: wiring.summary_minutes(attempt),
        params:
            digest=analysis_digest,
            results=results_folder(experiment),
        shell:
            command("analyze {params.results:q}")


rule analyze:
    """The datasets, our figures beside the published ones, and the report."""
    input:
        rules.collect.output,
        [paths.results / file for name in study.experiments for file in study.analysis_files(name)],
    output:
        reported(None, study_files()),
    log:
        paths.log("analyze"),
    conda:
        "../envs/shell.yaml"
    resources:
        mem_mb=lambda w, attempt: wiring.summary_memory(attempt),
        runtime=lambda w, attempt: wiring.summary_minutes(attempt),
    params:
        digest=analysis_digest,
        results=results_folder(None),
    shell:
        command("analyze {params.results:q} --report-only")
