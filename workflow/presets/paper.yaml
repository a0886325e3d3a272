# The experiment of Takmaz et al. (2020). `gazecap check` lists the inputs that it still needs.
gaze: samples
models: [no-gaze, gaze-agg, gaze-seq, gaze-2seq]
min_word_count: 3
min_spoken_count: 1
backbone: {architecture: resnet101, weights: timm/resnet101.tv_in1k, masking: pixels, precision: float32}
regions: {source: bottom-up, bottom_up: data/trainval_36.zip}
prior: {model: null}
coco:
  source: files
  train: [data/coconl/captions_train2017_NL_full.json, data/coconl/train_cap_img_ids_full.json]
  val: [data/coconl/captions_val2017_NL.json, data/coconl/val_cap_img_ids.json]
  val_images: null
vectors: {file: data/cow-big.txt}
model:
  hidden: 1024
  embedding: 1024
  attention: 1024
  projection: 0
  keep_mean: false
  context_to_output: false
  tie_weights: false
  init_from_vectors: false
  precision: float32
pretraining:
  <<: &fitting
    epochs: 100
    learning_rate: 0.0001
    shuffle: uniform
    decay: false
    dropout: 0.0
    attention_dropout: 0.5
    context_dropout: 0.0
    threads: 2
  regions: images
  images_per_class: null
  batch_size: 128
  patience: 20
training:
  <<: *fitting
  batch_size: 64
  patience: 50
  gaze_timing: same-word
  gaze_gaps: black
decoding: {beam: 5, word_bonus: 0.0, block_repeats: false}
scoring: {conventions: authors}
sweep:
  grid: {training.learning_rate: [0.001, 0.0001], model.hidden: [512, 1024], training.batch_size: [64, 128]}
