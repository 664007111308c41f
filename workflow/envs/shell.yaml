# What the rules' shell lines need besides gpclust, for --sdm conda. gpclust itself always comes
# from Snakemake's own environment (see environment.yml): the code that plans a study must run it.
channels: [conda-forge, nodefaults]
dependencies: [coreutils]
