# An experiment's files depend on its config, which a wildcard cannot express.
for rule_name, log_name, only, inputs, files, flags in analyses():

    rule:
        """Tables and figures from the Parquet files. An experiment's name does that one alone."""
        name:
            rule_name
        input:
            result_tables(only),
            inputs,
        output:
            [report(paths.folder(only) / file, **place_in_report(file)) for file in files],
        log:
            paths.log(log_name),
        conda:
            "../envs/shell.yaml"
        resources:
            mem_mb=lambda w, attempt: needs.summary_memory(attempt),
            runtime=lambda w, attempt: needs.summary_minutes(attempt),
        params:
            digest=analysis_code,
            results=results_folder(only),
            flags=flags,
        shell:
            command("analyze {params.results:q} {params.flags:q}")
