# A shard is one dataset, or several small ones that share their jobs.
# These rules go first, so that a bad file stops a study before hours are spent on the others.


rule dataset:
    """Generate a shard's datasets, or read the user's files."""
    input:
        files=source_files,
        first_call=plan.first_call,
    output:
        touch(paths.after_preparing("{shard}", "dataset")),
    log:
        paths.log("{shard}/dataset"),
    priority: 1
    conda:
        "../envs/shell.yaml"
    resources:
        mem_mb=lambda w, attempt: needs.step_memory(costs.PREPARING, w.shard, attempt),
        runtime=lambda w, attempt: needs.step_minutes(costs.PREPARING, w.shard, 1, attempt),
    params:
        study=study_arguments,
        datasets=lambda w: plan.shards[w.shard],
        flags=keep_going_flags,
    shell:
        command("study dataset {params.study:q} {params.datasets:q} {params.flags}")


rule neighbor_tables:
    """Find each row's nearest neighbours and the spanning tree, once for all runs."""
    input:
        rules.dataset.output,
    output:
        touch(paths.after_preparing("{shard}", "neighbor_tables")),
    log:
        paths.log("{shard}/neighbors"),
    priority: 1
    conda:
        "../envs/shell.yaml"
    threads: lambda w: threads_of(needs.tables_threads, w.shard)
    resources:
        mem_mb=lambda w, attempt: needs.step_memory(costs.NEIGHBOR_TABLES, w.shard, attempt),
        runtime=lambda w, threads, attempt: needs.step_minutes(
            costs.NEIGHBOR_TABLES, w.shard, threads, attempt
        ),
    params:
        study=study_arguments,
        datasets=lambda w: plan.shards[w.shard],
    shell:
        command("study neighbors {params.study:q} {params.datasets:q} --threads {threads}")
