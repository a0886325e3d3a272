corpus: didec                       # didec is the paper's public corpus; study is your own recordings
version: 4                          # The format of this file
preset: none                        # paper is the paper's full-size experiment; protocol is its method at laptop size
device: auto                        # auto uses an NVIDIA (cuda) or Apple (mps) GPU if there is one, or else the cpu
models: [no-gaze, gaze-agg, gaze-seq, gaze-2seq, gaze-regions]  # The models to train, which are the rows of the table of scores
seeds: [1, 2, 3, 4, 5]              # Each model is trained once with each of these random seeds
language: nl                        # The speakers' language, as eSpeak NG names it: en, nl, de
encoding: null                      # That of text files that are not Unicode, such as cp1250; null goes by the language
gaze: objects                       # samples are the tracker's positions; objects only say which boxes were looked at
alignments: imported                # Word times: imported are the DIDEC authors'; computed come from the audio
mirrors: [../shared/data]           # Folders to look in before downloading
max_excluded_share: 0.1             # Stop if more trials than this are unusable
folds: null                         # Test on every image, in so many rounds; null tests on the test split
control_model: gaze-seq             # The model that reports/controls.csv trains again with altered gaze
min_word_count: 25                  # A word of the pre-training captions must occur so often to be learned
min_spoken_count: 2                 # The same for a word of the speakers' descriptions
neighbours: 5                       # The retrieval row copies a caption from so many similar training images
ssd_pair: null                      # Two sentences whose distance reports/ssd_pair.png explains
own_models: {}                      # Your own rows of Table 2: {name: {network: module:Class}}
own_captions: {}                    # Captions made elsewhere, for Table 2: {name: file}
trackers: []                        # The columns of eye trackers' files that gazecap does not know
user: {}                            # Any values for your own rules, which find them in config["user"]

training:
  epochs: 2                         # The most passes over the training captions
  learning_rate: 0.005              # How far each training step moves the weights
  patience: 3                       # Stop after so many epochs without a better validation score
  batch_size: 64                    # Captions in a step
  shuffle: by-length                # by-length batches captions of similar length, which is faster
  decay: true                       # Lower the learning rate steadily to zero
  clip_norm: 5.0                    # A larger gradient is scaled down to this length
  dropout: 0.1                      # Share of values that are zeroed at random, against overfitting
  attention_dropout: 0.0            # The same inside the attention layer
  context_dropout: 0.0              # Share of captions that are trained without the gaze or the picture's summary
  threads: 1                        # CPU threads of one run; results depend on it in the last digits
  gaze_timing: ahead                # ahead gives a word's gaze before the word; same-word after it, as the authors did
  gaze_gaps: fill                   # A step without gaze gets another speaker's; black, the paper's way, gives the length away

didec:
  gaze_archive: null                # Your download of the gaze (zip or folder); null fetches
  audio: null                       # The folder with DIDEC's recordings, to compute alignments
  images_per_split: null            # Use only so many images, for a quick trial

study:
  name: study                       # What reports call the corpus
  generated: false                  # Label every report as made from generated data
  bundle: null                      # Set by `gazecap bundle`: the data are in tables/, in this format
  sheet: samples.csv                # The sample sheet: CSV, TSV or xlsx
  boxes: null                       # Areas of interest: a sheet, COCO's JSON, a folder of .ias files, or the word tracker
  area_roles: null                  # A sheet that gives those areas' labels a role and words
  role_columns: {}                  # Roles, each with the trial's column that names its area: {target: target_picture}
  other_role: null                  # The role of the areas that get no other, such as distractor
  area_padding_px: 0.0              # Gaze so many screen pixels outside an area still counts for it
  area_padding_deg: 0.0             # The same in degrees, in place of the pixels
  image_onset: null                 # For rows without one: the message at which the picture appears
  image_offset: null                # The same for the message at which it goes
  audio_onset: null                 # The same for the message at which the audio file starts
  offset_s: 0.0                     # The same for the seconds by which gaze is moved later
  transcript_file: "transcripts/{trial}.txt"  # The same for the file with the transcript
  words_file: null                  # The same for word times made elsewhere: words/{trial}.TextGrid
  timed_words: auto                 # Whether a words_file has all that was said; auto compares it with the transcript
  speaker: null                     # Whose words to take from a words_file of several speakers, such as {participant}
  speech_after_s: 3.0               # In a session's audio, speech may go on so long after the picture goes
  max_jobs: 12                      # More participants than this share so many jobs; null gives each one
  held_out_share: 0.1               # This share of the images is for validation, and as many for testing
  image_scaling: none               # none: at their own size; fit: as large as fits; stretch: filling the screen
  image_left_px: null               # Left edge of the image on screen; null centres it
  image_top_px: null                # Top edge of the image on screen; null centres it
  image_width_px: null              # The width of a picture that has no file
  image_height_px: null             # And its height

corrections:
  exclude: corrections/exclude.csv  # Trials to leave out: trial, reason
  pronunciations: corrections/pronunciations.csv  # Overrides: word, and ipa or phones
  textgrids: corrections/textgrids  # Corrected <trial>.TextGrid files
  transcripts: corrections/transcripts.csv  # Mended transcripts: trial, transcript
  gaze: corrections/gaze.csv        # Gaze to move: trial, shift_s, shift_x_px, shift_y_px
  checked: corrections/checked.csv  # Trials that someone has checked: trial

speech:
  model: null                       # The aligner's acoustic model, as a Sphinx folder; null is the bundled one
  dictionary: null                  # Its dictionary; null looks in the model's folder
  phone_map: auto                   # The table from IPA to that model's sounds: auto, arpabet, voxforge-nl or a file
  aligner: null                     # Your own aligner, as module:function; null is pocketsphinx

suspects:
  long_word_s: 2.0                  # A longer word flags its trial
  min_score: -30.0                  # A trial whose sounds fit its transcript worse than this is flagged

screen:
  width_px: 1680                    # Horizontal resolution; null takes the gaze files'
  height_px: 1050                   # Vertical resolution
  width_cm: 47.4                    # Width of the display area; null takes the gaze files'
  distance_cm: 70.0                 # From the eyes to the screen

detection:
  max_speed_deg_s: 30.0             # Faster gaze is a saccade, in files that do not mark fixations
  min_duration_s: 0.04              # The shortest fixation, in such files
  max_gap_s: 0.075                  # A fixation goes on through lost gaze up to this long
  one_eye_is_enough: false          # While one eye is lost, use the other eye's fixations
  first_fixation: drop              # A fixation that began before image_onset is left out, or cut to start there
  time_unit: null                   # s, ms, us or ns, for a file whose column names give no unit; null infers it

saliency:
  sigma_deg: 1.0                    # How far a fixation is blurred in a gaze map, in degrees of visual angle
  sigma_px: null                    # The same in screen pixels, in place of sigma_deg

analysis:
  by: [condition]                   # The columns or trial variables that make a condition, if present
  aligned_to: [name]                # Time zero: name, speech, picture, name:ROLE, message:TEXT or column:NAME
  before_s: 2.0                     # The time course starts so long before time zero
  after_s: 1.0                      # And ends so long after it
  bin_s: 0.05                       # The width of its bins
  zero_at: middle                   # Time zero lies in the middle of a bin, or on the edge between two
  source: auto                      # Measure fixations or samples; auto takes samples if the gaze is too noisy
  denominator: tracked              # A share is of all tracked gaze, or of the gaze on any of the areas
  max_gap_s: 0.3                    # A look goes on through lost gaze up to this long
  levels: {}                        # The order of a column's values: {frequency: [low, high]}
  keep_if: {}                       # Use only trials with these values: {correct: 1}
  drop_if: {}                       # Leave out trials with these values: {type: filler}
  max_track_loss: 1.0               # Leave out trials that lost more than this share of the curve's time
  drop_participants: []             # Leave out these participants
  allow_flags: []                   # Use trials with these flags even if nobody has checked them: [other_stimulus]
  min_trial_share: 0.0              # And those who keep less than this share of their trials after track loss
  drop_flags: []                    # Leave out trials with these flags, checked or not: [off_image]
  limits: {}                        # Leave out trials by a measure or column: {speech_latency: {min: 0.2, max: 3, sd: 2.5}}
  windows: {}                       # Named spans of seconds to average over: {early: [0.2, 0.8]}
  contrasts: {}                     # Curves to test: {name: {conditions: [A, B], area: target}} or {name: {areas: [A, B]}}
  divergence_s: 0.2                 # Two curves have diverged once they differ for this long in a row
  covariates: []                    # Columns of numbers that the mixed models allow for: [word_length]
  measures: []                      # Model only these measures: [speech_latency, dwell_target]; [] is all
  formula: null                     # An lme4 formula in place of the design's own: a * b + (1 | participant)
  growth: {}                        # Growth curves to fit: {name: {area: target, window: [0.2, 1.2], order: 2}}
  variants: {}                      # Further analyses, each with the settings in which it differs: {strict: {max_track_loss: 0.1}}

figures:
  width_cm: null                    # The width of a study's figures; null suits a screen
  sizes_cm: {}                      # The width and height of single figures: {time_course: [17, 9]}
  font: "DejaVu Sans"               # A font that this machine has, such as Arial
  font_size_pt: 10.0                # The size of their text
  dpi: 130                          # Dots an inch in the PNG files
  labels: {}                        # Other words for a level, column, area, measure or axis: {hf: frequent}
  colours: {}                       # Of a level, condition or area: {high: navy, low: '#D55E00'}
  caption: true                     # Print a line under each figure that says what data it shows

backbone:
  architecture: auto                # The image network: a name in the timm library; auto is prior.model's, or else a resnet50
  weights: null                     # A Hugging Face name or a safetensors file; null takes timm's own for that model
  masking: features                 # What gaze weighs: the network's features, or the pixels as in the paper (far slower)
  precision: auto                   # auto uses faster 16-bit numbers where the processor has them, but not on masked pixels

regions:
  source: detector                  # A picture's 36 parts: detected objects, a 6×6 grid, or the paper's bottom-up features
  detector: facebook/detr-resnet-50  # A DETR model: Hugging Face name or folder
  bottom_up: null                   # The bottom-up features: a TSV, or the zip that holds it

prior:
  model: google/siglip2-base-patch16-224  # A SigLIP model (1.5 GB) that says which words fit a picture; null turns this addition off
  with_gaze: true                   # A gaze model also learns which words fit the place that is looked at

coco:
  source: sample                    # Captions to pre-train on: the authors' Dutch sample, the files below, or none
  train: []                         # One captions file, or parallel [captions, ids]
  val: []                           # The same for the validation captions
  val_images: 200                   # Validate on so many of their images, and train on the rest; null validates on half
  translator: null                  # A Marian model (hub name or folder) for English captions
  translator_prefix: ""             # Put before each caption, for models that need a prompt
  images: null                      # The folder with COCO's pictures, to compute their regions

vectors:
  file: null                        # Word vectors, for the SSD metric: a word2vec or fastText file; null trains them
  dimensions: 100                   # Size of the trained vectors
  epochs: 10                        # Passes over the training text
  min_count: 2                      # Rarer words get no vector

model:
  hidden: 128                       # Units of each LSTM
  embedding: 100                    # Size of the word embeddings
  attention: 48                     # Size of the attention layer
  projection: 96                    # Image features are reduced to this many numbers; 0 keeps them all
  keep_mean: true                   # A gaze model sees the whole picture's summary too; false is the paper's
  context_to_output: true           # The gaze also feeds the choice of the next word directly
  tie_weights: true                 # Reading and predicting a word use the same word vectors
  init_from_vectors: true           # Those vectors start from the ones under `vectors`, and not at random
  appearance: true                  # A detected object is described by its looks too, not only its class and box
  precision: auto                   # auto trains with faster 16-bit numbers on a GPU that has them

pretraining:
  epochs: 3                         # The most passes over the training captions
  patience: 3                       # Stop after so many epochs without a better validation score
  batch_size: 96                    # Captions in a step
  shuffle: by-length                # by-length batches captions of similar length, which is faster
  learning_rate: 0.008              # How far each training step moves the weights
  decay: true                       # Lower the learning rate steadily to zero
  clip_norm: 5.0                    # A larger gradient is scaled down to this length
  dropout: 0.05                     # Share of values that are zeroed at random, against overfitting
  attention_dropout: 0.0            # The same inside the attention layer
  context_dropout: 0.33             # Share of captions that are trained without the gaze or the picture's summary
  threads: 1                        # CPU threads of one run; results depend on it in the last digits
  regions: captions                 # captions guesses the objects from the text; images needs coco.images; none skips pre-training
  seed: 0                           # The random seed of the pre-training that Table 2's runs start from
  images_per_class: 200             # Use at most about so many images of one kind of object; null keeps all

decoding:
  beam: 3                           # So many unfinished captions are kept while searching for the best
  max_steps: 42                     # The most words in a caption, counting its end as one
  block_repeats: true               # No pair of words may occur twice in a caption
  word_bonus: 1.25                  # A reward for each word; higher gives longer captions

scoring:
  conventions: plain                # plain scores the text as it is; authors scores as the paper's scripts do
  green_weights: [0.1, 0.2, 0.3, 0.4]  # The GREEN metric's weights for runs of 1, 2, 3 and 4 words

statistics:
  seed: 0                           # The random seed of the statistical tests
  resamples: 10000                  # Random samples behind each bootstrap interval
  permutations: 999                 # Random shuffles behind each permutation test of Table 1

green:
  draws: 5                          # Random sets of references for each point of the curve
  vectors: null                     # English word vectors, to add SSD to the study

effect:
  models: [gaze-2seq, gaze-regions]  # The models that reports/gaze_effect.csv tests
  folds: 5                          # The images are split in so many parts, and each is held out once
  seed: 0                           # Fold k trains with this seed plus k
  test_images: true                 # false leaves the test split out of the folds, for choosing settings

sweep:
  model: no-gaze                    # The model that reports/sweep.csv and reports/ablation.csv train
  seeds: [1, 2]                     # Runs to average for each setting
  grid: {training.learning_rate: [0.005, 0.002], model.hidden: [128, 192], training.batch_size: [32, 64]}  # Every combination of these values is trained
