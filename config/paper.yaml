# Both papers' experiments, on generated data. See docs/replication.md.
#   snakemake --cores 8 --configfile config/paper.yaml            # all of them
#   snakemake crossover --cores 8 --configfile config/paper.yaml  # one
study: paper
seeds: 30
datasets: [
  10d10cGaussian, 10d20cGaussian, 10d40cGaussian,
  10d10c, 10d20c, 10d40c, 10d100c,
  50d10c, 50d20c, 50d40c,
  100d10c, 100d20c, 100d40c,
  1000d10c, 1000d20c, 1000d40c, 1000d100c,
]

experiments:
  crossover: # Tables 4 to 6 and Figure 9
    methods: [gpgc-st, gpgc-ric, gpgc-sic, gpgc-aic]
    tables: [summary, comparison, significance, ranks]
    figures: [fitness_by_generation, critical_difference]
  baselines: # Tables 7 to 9
    methods: [gpgc-aic, kmeans++, mcl, mock, ng-2nn, ng-3nn, optics-elki, optics]
    tables: [summary, comparison, wins]
    figures: []
  trees: # Figure 4. gpgc-aic keeps depth 5 even with one tree
    methods: [gpgc-aic]
    grid: {n_trees: [1, 2, 3, 4, 5, 6, 7, 8, 9, 10]}
    reference: gpgc-aic(n_trees=7)
    tables: [summary, sweep]
    figures: [sweep]
  examples: # Figures 5 to 8
    datasets: [10d10c, 1000d20c]
    methods: [gpgc-st, gpgc-aic, gpgc-adaptive, kmeans++, ng-2nn]
    tables: [summary]
    figures: [trees, maps]
  subspace: # Figure 10
    datasets: [D05, D10, D15, D20, D25, D50, D75, S1500, S2500, S3500, S4500, S5500]
    methods: [gpgc-aic, gpgc-st, proclus, doc]
    tables: [summary, comparison]
    figures: [ari_by_size]
  features: # Table 1 of the paper on feature construction
    datasets: [50d10c, 50d20c, 50d40c, 100d10c, 100d20c, 100d40c]
    methods: [kmeans, gpkm-mt-conn, gpkm-mt-intra, gpkm-vec-conn, gpkm-vec-intra]
    tables: [summary, f_measure]
    figures: [fitness_by_generation]
  gpgc_control: # Does evolution beat as many random individuals?
    methods: [gpgc-aic, gpgc-random]
    tables: [summary, comparison]
    track: [ari]
    figures: [score_by_evaluations]
  gpkm_control:
    datasets: [50d10c, 50d20c, 50d40c, 100d10c, 100d20c, 100d40c]
    methods: [gpkm-mt-conn, gpkm-random]
    tables: [summary, comparison]
    track: [ari]
    figures: [score_by_evaluations]
  beyond: # Past the papers
    methods: [gpgc-adaptive, hdbscan, gpgc-aic, kmeans++, mcl, mock, ng-2nn, ng-3nn, optics]
    tables: [summary, comparison, wins, ranks, time_vs_ari]
    figures: [critical_difference, time_vs_ari]

method_definitions:
  gpgc-random: {method: gpgc-aic, search: random, max_evaluations: as_evolved}
  gpkm-random: {method: gpkm-mt-conn, search: random, max_evaluations: as_evolved}
  mock: # Its default of 50 clusters is too few for these two
    on_datasets:
      10d100c: {max_clusters: 150}
      1000d100c: {max_clusters: 150}

dataset_definitions: # The shapes of the OpenSubspace files
  D05: {generator: subspace, n_features: 5, n_clusters: 10, n_samples: 1600}
  D10: {generator: subspace, n_features: 10, n_clusters: 10, n_samples: 1600}
  D15: {generator: subspace, n_features: 15, n_clusters: 10, n_samples: 1600}
  D20: {generator: subspace, n_features: 20, n_clusters: 10, n_samples: 1600}
  D25: {generator: subspace, n_features: 25, n_clusters: 10, n_samples: 1600}
  D50: {generator: subspace, n_features: 50, n_clusters: 10, n_samples: 1600}
  D75: {generator: subspace, n_features: 75, n_clusters: 10, n_samples: 1600}
  S1500: {generator: subspace, n_features: 20, n_clusters: 10, n_samples: 1600, data_seed: 1}
  S2500: {generator: subspace, n_features: 20, n_clusters: 10, n_samples: 2700}
  S3500: {generator: subspace, n_features: 20, n_clusters: 10, n_samples: 3700}
  S4500: {generator: subspace, n_features: 20, n_clusters: 10, n_samples: 4800}
  S5500: {generator: subspace, n_features: 20, n_clusters: 10, n_samples: 5800}
