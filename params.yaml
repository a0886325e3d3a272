# A setting that is empty or not listed has its default, or its preset's value.
# `gazecap init --all-settings DIR` writes a file with every setting.
corpus: didec                       # didec is the paper's public corpus; study is your own recordings
version: 4                          # The format of this file
preset: none                        # paper is the paper's full-size experiment; protocol is its method at laptop size
device: auto                        # auto uses an NVIDIA (cuda) or Apple (mps) GPU if there is one, or else the cpu
models:                             # The models to train, which are the rows of the table of scores; by default [no-gaze, gaze-agg, gaze-seq, gaze-2seq, gaze-regions]
seeds:                              # Each model is trained once with each of these random seeds; by default [1, 2, 3, 4, 5]

training:
  epochs:                           # The most passes over the training captions; by default 2
  learning_rate:                    # How far each training step moves the weights; by default 0.005
