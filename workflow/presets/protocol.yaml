# The method of Takmaz et al. (2020) at laptop size: small models and public inputs, without gazecap's additions.
models: [no-gaze, gaze-agg, gaze-seq, gaze-2seq]
seeds: [1]
folds: 5
prior: {model: null}
model: {keep_mean: false, context_to_output: false}
pretraining: {context_dropout: 0.0}
training:
  epochs: 6
  patience: 6
  learning_rate: 0.002
  decay: false
  gaze_timing: same-word
  gaze_gaps: black
decoding: {beam: 5, word_bonus: 0.0, block_repeats: false}
scoring: {conventions: authors}
