rule run:
    """Send a batch of a shard's runs to Dask workers, less those in the store."""
    input:
        rules.neighbor_tables.output,
    output:
        touch(paths.after_batch("{shard}", "{batch}")),
    log:
        paths.log("{shard}/run-{batch}"),
    conda:
        "../envs/shell.yaml"
    threads: lambda w: threads_of(needs.batch_threads, w.shard, w.batch)
    resources:
        mem_mb=lambda w, threads, attempt: needs.batch_memory(w.shard, w.batch, threads, attempt),
        runtime=lambda w, threads, attempt: needs.batch_minutes(w.shard, w.batch, threads, attempt),
    params:
        digest=lambda w: plan.digest(plan.batches[w.shard, int(w.batch)]),
        study=study_arguments,
        runs=lambda w: [*plan.shards[w.shard], w.batch],
        placement=placement,
    shell:
        command("study run {params.study:q} {params.runs:q} {params.placement:q}")


rule collect:
    """Check that every run finished, or gather the runs into Parquet files."""
    input:
        collected_files,
        paths.after_check(),
    output:
        result_tables(),
    log:
        paths.log("collect"),
    retries: 0
    # Its verdict on failed runs belongs in the user's terminal, and a retry cannot change it.
    localrule: True
    conda:
        "../envs/shell.yaml"
    params:
        digest=lambda w: plan.collect_digest(only_experiment(w)),
        study=study_arguments,
        flags=experiment_flags,
    shell:
        command("study collect {params.study:q} {params.flags:q}")


use rule collect as collect_experiment with:
    input:
        collected_files,
        paths.after_check("-{experiment}"),
    output:
        result_tables("{experiment}"),
    log:
        paths.log("collect-{experiment}"),
    # `use rule` does not pass this on.
    localrule: True


# Snakemake deletes a job's outputs as it starts, so a job of its own fails before that.
use rule collect as _check_runs with:
    input:
        collected_files,
    output:
        touch(paths.after_check("{only}")),
    log:
        paths.log("check{only}"),
    wildcard_constraints:
        only="(-[^/]+)?",
    localrule: True
    params:
        flags=lambda w: ["--check", *experiment_flags(w)],
