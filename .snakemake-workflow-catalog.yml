usage:
  mandatory-flags:
    desc: Install the gpclust package beside Snakemake first. No flag is needed but --cores.
    flags: ""
  software-stack-deployment:
    conda: false
  report: true
