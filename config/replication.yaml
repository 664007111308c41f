# Both papers' experiments, on the authors' own files. docs/replication.md says where to get them.
#   snakemake --cores 8 --configfile config/replication.yaml --config data_folder=FOLDER
study: replication
data_folder: data/external # holds handl/ and opensubspace/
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
  wide: # The last two again, on our likes of the four files of 1,000 features
    datasets: &wide [1000d10c-ours, 1000d20c-ours, 1000d40c-ours, 1000d100c-ours]
    methods: [gpgc-st, gpgc-ric, gpgc-sic, gpgc-aic]
    seeds: 10
    tables: [summary, comparison, significance]
    figures: [fitness_by_generation]
  wide_baselines:
    datasets: *wide
    methods: [gpgc-aic, kmeans++, mcl, mock, ng-2nn, ng-3nn, optics-elki, optics]
    seeds: 10
    tables: [summary, comparison, wins]
    figures: []
  trees: # Figure 4. gpgc-aic keeps depth 5 even with one tree
    methods: [gpgc-aic]
    grid: {n_trees: [1, 2, 3, 4, 5, 6, 7, 8, 9, 10]}
    reference: gpgc-aic(n_trees=7)
    tables: [summary, sweep]
    figures: [sweep]
  examples: # Figures 5 to 8
    datasets: [10d10c, 1000d20c-ours]
    methods: [gpgc-st, gpgc-aic, kmeans++, ng-2nn]
    seeds: 10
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
  mock: # Its default of 50 clusters is too few for these
    on_datasets:
      10d100c: {max_clusters: 150}
      1000d100c: {max_clusters: 150}
      1000d100c-ours: {max_clusters: 150}

dataset_definitions:
  10d10cGaussian: {path: handl/10d10c.0.dat}
  10d20cGaussian: {path: handl/10d20c.0.dat}
  10d40cGaussian: {path: handl/10d40c.0.dat}
  10d10c: {path: handl/10d10cE.andrew}
  10d20c: {path: handl/10d20cE.andrew}
  10d40c: {path: handl/10d40cE.andrew}
  10d100c: {path: handl/10d100cE.andrew}
  50d10c: {path: handl/ellipsoid.50d10c.1.dat}
  50d20c: {path: handl/ellipsoid.50d20c.1.dat}
  50d40c: {path: handl/ellipsoid.50d40c.1.dat}
  100d10c: {path: handl/ellipsoid.100d10c.1.dat}
  100d20c: {path: handl/ellipsoid.100d20c.1.dat}
  100d40c: {path: handl/ellipsoid.100d40c.1.dat}
  1000d10c: {path: handl/1000d10c.andrew, optional: true}
  1000d20c: {path: handl/1000d20c.andrew, optional: true}
  1000d40c: {path: handl/1000d40c.andrew, optional: true}
  1000d100c: {path: handl/1000d100c.andrew, optional: true}
  1000d10c-ours: {generator: ellipsoids, n_features: 1000, n_clusters: 10}
  1000d20c-ours: {generator: ellipsoids, n_features: 1000, n_clusters: 20}
  1000d40c-ours: {generator: ellipsoids, n_features: 1000, n_clusters: 40}
  1000d100c-ours: {generator: ellipsoids, n_features: 1000, n_clusters: 100}
  D05: {path: opensubspace/D05.arff}
  D10: {path: opensubspace/D10.arff}
  D15: {path: opensubspace/D15.arff}
  D20: {path: opensubspace/D20.arff}
  D25: {path: opensubspace/D25.arff}
  D50: {path: opensubspace/D50.arff}
  D75: {path: opensubspace/D75.arff}
  S1500: {path: opensubspace/S1500.arff}
  S2500: {path: opensubspace/S2500.arff}
  S3500: {path: opensubspace/S3500.arff}
  S4500: {path: opensubspace/S4500.arff}
  S5500: {path: opensubspace/S5500.arff}
