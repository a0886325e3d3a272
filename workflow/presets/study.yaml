# The defaults under `corpus: study`: your own recordings, without translated captions or the word prior's large download.
corpus: study
language: en
gaze: samples
alignments: computed
mirrors: []
screen: {width_px: null, height_px: null, width_cm: null, distance_cm: null}
prior: {model: null}
coco: {source: none}
pretraining: {regions: none}
min_spoken_count: 1
training: {epochs: 20, patience: 5, batch_size: 32, learning_rate: 0.003}
