$schema: "https://json-schema.org/draft/2020-12/schema"
description: A gpclust study. config/README.md explains each key.
type: object
additionalProperties: false
required: [study]
properties:
  study: {$ref: "#/$defs/name"}
  seeds: {$ref: "#/$defs/seeds"}
  datasets: {$ref: "#/$defs/selection"}
  methods: {$ref: "#/$defs/selection"}
  grid: {$ref: "#/$defs/grid"}
  reference: {type: string}
  tables: {$ref: "#/$defs/tables"}
  figures: {$ref: "#/$defs/figures"}
  scores: {$ref: "#/$defs/scores"}
  rank_by: {$ref: "#/$defs/score"}
  track: {$ref: "#/$defs/scores"}
  run_time_limit: {type: [number, "null"], exclusiveMinimum: 0}
  experiments:
    type: object
    minProperties: 1
    propertyNames: {$ref: "#/$defs/name"}
    additionalProperties: {$ref: "#/$defs/experiment"}
  dataset_definitions:
    type: [object, "null"]
    propertyNames: {$ref: "#/$defs/name"}
    additionalProperties: {$ref: "#/$defs/dataset"}
  method_definitions:
    type: [object, "null"]
    additionalProperties: {$ref: "#/$defs/method"}
  data_folder: {type: string}
  parallelism: {enum: [auto, runs, generations]}
  cluster: {type: [string, "null"]}

$defs:
  name:
    description: a name of up to 100 letters, digits and _ . + - that starts with a letter or digit
    type: string
    pattern: '^[^\W_][\w.+-]{0,99}\Z'
  count: {type: integer, minimum: 1}
  seeds:
    type: [integer, array]
    minimum: 1
    maximum: 100000
    minItems: 1
    uniqueItems: true
    items: {type: integer, minimum: 0, maximum: 4294967295}
  selection:
    type: array
    minItems: 1
    uniqueItems: true
    items: {type: string}
  grid:
    type: object
    additionalProperties: {type: array, minItems: 1, uniqueItems: true}
  # The choices of these two are added from gpclust.analysis.outputs.
  tables: {type: array, minItems: 1, uniqueItems: true}
  figures: {type: array, uniqueItems: true}
  scores: {type: [array, string], uniqueItems: true, items: {$ref: "#/$defs/score"}}
  score:
    # Any other key is an argument of the function.
    type: [string, object]
    required: [score]
    properties:
      score: {type: string}
      direction: {enum: [higher, lower]}
      name: {type: string}
  scale: {enum: [true, false, minmax, standard, robust]}
  experiment:
    type: object
    additionalProperties: false
    properties:
      seeds: {$ref: "#/$defs/seeds"}
      datasets: {$ref: "#/$defs/selection"}
      methods: {$ref: "#/$defs/selection"}
      grid: {$ref: "#/$defs/grid"}
      reference: {type: string}
      tables: {$ref: "#/$defs/tables"}
      figures: {$ref: "#/$defs/figures"}
      scores: {$ref: "#/$defs/scores"}
      rank_by: {$ref: "#/$defs/score"}
      track: {$ref: "#/$defs/scores"}
  dataset:
    type: object
    if: {anyOf: [required: [generator], required: [n_features]]}
    then:
      if: {required: [generator], properties: {generator: {type: string, pattern: "[.:]"}}}
      then: {$ref: "#/$defs/own_generator"}
      else: {$ref: "#/$defs/generated"}
    else:
      if: {required: [bundled]}
      then: {$ref: "#/$defs/bundled"}
      else: {$ref: "#/$defs/file"}
  bundled:
    additionalProperties: false
    properties:
      bundled: {enum: [iris, wine, breast_cancer, digits]}
      n_clusters: {$ref: "#/$defs/count"}
      scale: {$ref: "#/$defs/scale"}
  own_generator:
    # Any other key is an argument of the function, and is checked against its signature.
    properties: &any_generator
      n_clusters: {$ref: "#/$defs/count"}
      data_seed: {type: integer, minimum: 0}
      replicates: {type: integer, minimum: 1, maximum: 1000}
      scale: {$ref: "#/$defs/scale"}
  generated:
    additionalProperties: false
    required: [generator, n_features, n_clusters]
    properties:
      generator:
        enum: [gaussian, ellipsoids, subspace]
        description: or give the import path of your own, such as sklearn.datasets.make_moons
      n_features: {$ref: "#/$defs/count"}
      <<: *any_generator
      cluster_sizes: {type: array, minItems: 2, maxItems: 2, items: {$ref: "#/$defs/count"}}
      n_samples: {$ref: "#/$defs/count"}
      noise: {type: number, minimum: 0, exclusiveMaximum: 1}
  file:
    # The reader's options, such as delimiter, are added from gpclust.tables.options.
    additionalProperties: false
    required: [path]
    properties:
      path: {type: string, minLength: 1}
      optional: {type: boolean}
      categories: {type: boolean}
      label_column:
        {type: [string, integer, array], minItems: 1, uniqueItems: true, items: {type: [string, integer]}}
      labels_path: {type: [string, array], minItems: 1, uniqueItems: true, items: {type: string}}
      scale: {$ref: "#/$defs/scale"}
      n_clusters: {$ref: "#/$defs/count"}
  method:
    # Any other key is a parameter of the estimator, and is checked against its signature.
    type: object
    properties:
      method: {type: string}
      parameters: {type: object}
      grid: {$ref: "#/$defs/grid"}
      on_datasets: {type: object, additionalProperties: {type: object}}
      deterministic: {type: boolean}
      given_k: {type: [boolean, string], minLength: 1}
      tuned_on_labels: {type: boolean}
