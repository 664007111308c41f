# Each example beside its plain method and random search. docs/new-methods.md has the results.
study: examples
data_folder: data/external # holds opensubspace/, real/ and more-real/
seeds: 10
datasets: [iris, wine, seeds, ecoli, dermatology]
tables: [summary]
figures: []

experiments:
  keep_neighbours:
    methods: [neighbours, neighbours-random, connectedness, kmeans++]
  average_link: # Its time grows with the square of the rows
    datasets: [iris, wine, seeds]
    methods: [average-link, average-link-random, average-link-by-distance]
  unknown_k:
    methods: [variance-ratio, variance-ratio-random, distinctness, every-k]
  subspace: # The fitness was designed on the six other files
    datasets: [D10, D20, D50, S1500, S3500, S5500]
    methods: [description, description-random, paper-fitness, paper-fitness-40, doc]
  subspace_generated:
    datasets: [generated-12, generated-30]
    methods: [description, description-random, paper-fitness, paper-fitness-40, doc]
  subspace_on_tables: # Data that it was not made for
    methods: [description, paper-fitness]

method_definitions:
  connectedness: &k-means
    method: gpkm-mt-conn
    population_size: 100
    generations: null
    max_evaluations: 2000
  neighbours: &neighbours
    <<: *k-means
    objective: examples.keep_neighbours.neighbours_kept
  neighbours-random: {<<: *neighbours, search: random}

  average-link: &average-link
    method: examples.average_link.AverageLink
    given_k: true
    n_candidates: 15
    population_size: 50
    generations: null
    max_evaluations: 1000
  average-link-random: {<<: *average-link, search: random}
  # A constant formula leaves the candidates in order of distance.
  average-link-by-distance: {<<: *average-link, n_trees: 1, init: ["0.5"], max_evaluations: 1}

  distinctness: &any-k {<<: *k-means, n_clusters: auto, max_clusters: 12}
  variance-ratio: &variance-ratio
    <<: *any-k
    objective: examples.unknown_k.variance_ratio
  variance-ratio-random: {<<: *variance-ratio, search: random}
  every-k: {method: examples.unknown_k.EveryK}

  paper-fitness: &gpgc
    method: gpgc-aic
    population_size: 100
    generations: null
    max_evaluations: 2000
  paper-fitness-40: {<<: *gpgc, n_candidates: 40}
  # A faster form of examples.subspace.description_saved.
  description: &description {<<: *gpgc, method: gpgc-subspace}
  description-random: {<<: *description, search: random}

dataset_definitions:
  seeds: {path: real/seeds.csv.gz, label_column: class}
  ecoli: {path: more-real/ecoli.csv.gz, label_column: class}
  dermatology: {path: real/dermatology.csv.gz, label_column: class, missing: impute}
  D10: {path: opensubspace/D10.arff}
  D20: {path: opensubspace/D20.arff}
  D50: {path: opensubspace/D50.arff}
  S1500: {path: opensubspace/S1500.arff}
  S3500: {path: opensubspace/S3500.arff}
  S5500: {path: opensubspace/S5500.arff}
  generated-12: {generator: subspace, n_features: 12, n_clusters: 6, n_samples: 1000, data_seed: 101}
  generated-30: {generator: subspace, n_features: 30, n_clusters: 15, n_samples: 1500, data_seed: 102}
