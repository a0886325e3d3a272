version: 2                          # The format of this file
preset: none                        # paper lays the paper's settings over these
keep: []                            # Settings of this file that the preset may not replace: [regions.source]
corpus: didec                       # DIDEC, or the study in your sample sheet
language: nl                        # An eSpeak NG language code
gaze: objects                       # Fixated boxes, or tracker samples
alignments: imported                # The authors', or from audio
mirrors: [../shared/data]           # Folders to look in before downloading
max_excluded_share: 0.1             # Stop if more trials than this are unusable
models: [no-gaze, gaze-agg, gaze-seq, gaze-2seq, gaze-regions]  # The rows of Table 2
seeds: [1, 2, 3, 4, 5]              # One run of each model a seed
folds: null                         # Cross-validate over all images; null uses the splits
control_model: gaze-seq             # What the controls retrain
min_word_count: 10                  # Rarer words of the translated captions are <unk>
neighbours: 5                       # Training images that the retrieval baseline consults
ssd_pair: null                      # [generated, reference], for reports/ssd_pair.png
device: auto                        # auto takes CUDA or MPS if there is one
own_models: {}                      # Your own rows of Table 2: {name: {network: module:Class}}
own_captions: {}                    # Captions made elsewhere, for Table 2: {name: file}
trackers: []                        # The columns of eye trackers' files that gazecap does not know
user: {}                            # Any values for your own rules, which find them in config["user"]

didec:
  gaze_archive: null                # Your download of the gaze (zip or folder); null fetches
  audio: null                       # The folder with DIDEC's recordings, to compute alignments
  images_per_split: null            # Use only so many images, for a quick trial

study:
  name: study                       # What reports call the corpus
  generated: false                  # Label every report as made from generated data
  sheet: samples.csv                # The sample sheet: CSV, TSV or xlsx
  boxes: null                       # Areas of interest: a sheet, COCO's JSON, or a folder of .ias files
  area_roles: null                  # A sheet that gives those areas' labels a role and words
  image_onset: null                 # For rows without one: the message at which the picture appears
  image_offset: null                # The same for the message at which it goes
  audio_onset: null                 # The same for the message at which the audio file starts
  offset_s: 0.0                     # The same for the seconds by which gaze is moved later
  transcript_file: 'transcripts/{trial}.txt'  # The same for the file with the transcript
  words_file: null                  # The same for word times made elsewhere: words/{trial}.TextGrid
  max_jobs: 12                      # More participants than this share so many jobs; null gives each one
  held_out_share: 0.1               # Images for validation, and again for test
  image_scaling: none               # How images were sized on screen
  image_left_px: null               # Left edge of the image on screen; null centres it
  image_top_px: null                # Top edge of the image on screen; null centres it

corrections:
  exclude: corrections/exclude.csv  # Trials to leave out: trial, reason
  pronunciations: corrections/pronunciations.csv  # Overrides: word, and ipa or phones
  textgrids: corrections/textgrids  # Corrected <trial>.TextGrid files
  gaze: corrections/gaze.csv        # Gaze to move: trial, shift_s, shift_x_px, shift_y_px
  checked: corrections/checked.csv  # Trials that someone has checked: trial

speech:
  model: null                       # A Sphinx model folder; null is the bundled English model
  dictionary: null                  # Its dictionary; null looks in the model's folder
  phone_map: auto                   # IPA to the model's phones: auto, arpabet, voxforge-nl or a file
  aligner: null                     # Your own aligner, as module:function; null is pocketsphinx

suspects:
  long_word_s: 2.0                  # A longer word flags its trial
  min_score: -30.0                  # A lower acoustic score flags its trial

screen:
  width_px: 1680                    # Horizontal resolution
  height_px: 1050                   # Vertical resolution
  width_cm: 47.4                    # Width of the display area
  distance_cm: 70.0                 # From the eyes to the screen

detection:
  max_speed_deg_s: 30.0             # Faster gaze is a saccade (files without events)
  min_duration_s: 0.04              # The shortest fixation (files without events)
  max_gap_s: 0.075                  # A fixation goes on through lost gaze up to this long
  one_eye_is_enough: false          # While one eye is lost, use the other eye's fixations
  first_fixation: drop              # A fixation that began before image_onset is left out, or cut to start there
  time_unit: null                   # Of plain tables whose column names give no unit; null infers it

saliency:
  sigma_deg: 1.0                    # The Gaussian's standard deviation, in visual angle
  sigma_px: 44.0                    # The same in screen pixels; null derives it

analysis:
  by: [condition]                   # The columns or trial variables that make a condition, if present
  aligned_to: [name]                # Time zero of the time course: an area's name, speech or picture
  before_s: 2.0                     # The time course starts so long before time zero
  after_s: 1.0                      # And ends so long after it
  bin_s: 0.05                       # The width of its bins

backbone:
  architecture: resnet50            # The image network: any model's name in the timm library
  weights: null                     # A Hugging Face name or a safetensors file; null takes timm's own for that model
  masking: features                 # A map masks the last feature map, or the pixels as in the paper (far slower)
  precision: auto                   # auto is bfloat16 where the processor has it

regions:
  source: detector                  # 36 detections, a 6×6 grid of the backbone, or Anderson et al.'s features
  detector: facebook/detr-resnet-50  # A DETR model: Hugging Face name or folder
  bottom_up: null                   # The bottom-up features: a TSV, or the zip that holds it

coco:
  source: sample                    # Translated captions: the authors' 82,298, the files below, or none
  train: []                         # One captions file, or parallel [captions, ids]
  val: []                           # The same for val2017, which is split in halves
  val_images: 200                   # Validate on so many and train on the rest of val2017; null keeps its halves
  translator: null                  # A Marian model (hub name or folder) for English captions
  translator_prefix: ''             # Put before each caption, for models that need a prompt
  images: null                      # The folder with COCO's pictures, to compute their regions

vectors:
  file: null                        # A word2vec or fastText file; null trains skip-gram vectors
  dimensions: 100                   # Size of the trained vectors
  epochs: 10                        # Passes over the training text
  min_count: 2                      # Rarer words get no vector

model:
  hidden: 192                       # Units of each LSTM
  embedding: 100                    # Size of the word embeddings
  attention: 48                     # Size of the attention layer
  projection: 96                    # Size that features are projected to; 0 keeps them
  keep_mean: true                   # Gaze comes beside no-gaze's context; false replaces that, as in the paper
  context_to_output: true           # The output layer reads the context too, not only the LSTM
  tie_weights: true                 # The output layer shares the embeddings
  init_from_vectors: true           # Embeddings start from the word vectors
  appearance: true                  # Detections carry their appearance beside class and box
  precision: auto                   # auto trains and decodes in bfloat16 on a GPU that has it

pretraining:
  epochs: 3                         # The most passes over the training captions
  patience: 3                       # Stop after so many epochs without a better validation score
  batch_size: 96                    # Captions in a step
  shuffle: by-length                # by-length batches captions of similar length, which is faster
  learning_rate: 0.008              # Adam's step size
  decay: true                       # Lower the step size linearly to zero
  clip_norm: 5.0                    # The largest gradient norm
  dropout: 0.05                     # On embeddings, projected features and the output
  attention_dropout: 0.0            # Inside the attention layer
  context_dropout: 0.33             # Share of captions whose context is zeroed
  threads: 1                        # CPU threads of one run; results depend on it in the last digits
  regions: captions                 # Classes named by an image's other captions, real regions, or no pre-training
  seed: 0                           # Of the one pre-training that all runs start from
  images_per_class: 200             # Thin out common classes to this; null keeps all
  simulated_gaze: true              # Invent gaze on the detections, so that the gaze path is pre-trained too

training:
  epochs: 2                         # The most passes over the training captions
  patience: 3                       # Stop after so many epochs without a better validation score
  batch_size: 32                    # Captions in a step
  shuffle: by-length                # by-length batches captions of similar length, which is faster
  learning_rate: 0.003              # Adam's step size
  decay: true                       # Lower the step size linearly to zero
  clip_norm: 5.0                    # The largest gradient norm
  dropout: 0.1                      # On embeddings, projected features and the output
  attention_dropout: 0.0            # Inside the attention layer
  context_dropout: 0.0              # Share of captions whose context is zeroed
  threads: 1                        # CPU threads of one run; results depend on it in the last digits
  gaze_timing: ahead                # ahead gives a word's gaze before the word; same-word after it, as the authors did

decoding:
  beam: 5                           # Beam width
  max_steps: 42                     # The longest caption, its end included
  block_repeats: true               # No pair of words may occur twice in a caption
  word_bonus: 1.25                  # Added to a finished caption's log probability, per word

scoring:
  conventions: plain                # authors keeps <end>, turns unknown words into <unk> and scores silence 2
  green_weights: [0.1, 0.2, 0.3, 0.4]  # GREEN's weights for n-grams of 1 to 4 words

statistics:
  seed: 0                           # Seed of every resampling
  resamples: 10000                  # Bootstrap samples
  permutations: 999                 # Permutations of each Mantel test

green:
  draws: 5                          # Random sets of references for each point of the curve
  vectors: null                     # English word vectors, to add SSD to the study

effect:
  models: [gaze-2seq, gaze-regions]  # The models that reports/gaze_effect.csv tests
  folds: 5                          # The images are split in so many parts, and each is held out once
  seed: 0                           # Fold k trains with this seed plus k

sweep:
  model: no-gaze                    # The model that sweeps and ablations train
  seeds: [1, 2]                     # Runs to average for each setting
  grid: {training.learning_rate: [0.003, 0.001], model.hidden: [96, 192], training.batch_size: [32, 64]}  # Values to cross, from model, pretraining, training and decoding
