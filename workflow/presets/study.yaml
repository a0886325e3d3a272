# What `gazecap init` starts from: your own recordings, and no translated captions.
corpus: study
language: en
gaze: samples
alignments: computed
mirrors: []
saliency: {sigma_px: null}
coco: {source: none}
pretraining: {regions: none}
training: {epochs: 20, patience: 5}
