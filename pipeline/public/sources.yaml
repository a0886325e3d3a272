# Every public input. GitHub's archives have no stable bytes, so the checksums are those of the files inside.
# A pattern's checksum covers the names and contents of all the files that it matches.
didec:
  folder: didec-seq-gen
  url: https://github.com/dmg-illc/didec-seq-gen/archive/8483ead06d9caffcd7e83b176e97ded12c83e2e6.tar.gz
  files:
    data_processing/data/images/*.jpg: sha256:7b0e163628b1ca77816113db1bc7771021ad051badb5cd36a4ced89cb2f8f9ea
    data_processing/data/alignments/*.txt: sha256:8097679e0bc715eb1aa893df617fd8e4de78a29fc81518c6fe135038128f32f2
    data_processing/data/imgs2.tsv: sha256:6ec76a41038c61f43cf2ba34ff921f20ac94be02cccbfd02c4cf89f6c72c7004
    data_processing/data/annotations_all_participants.json: sha256:dc784826858bb9588206478c71a70b41f29a36f6b94f5528fbe31be4511027c0
    data_processing/data/split_train.json: sha256:0d2b63d2c2fb8f4a61c7c3bc20117da52d7faad456d455840d7fe802d172063a
    data_processing/data/split_val.json: sha256:918f13ca69b1a6d9311729e9d603e73276c8680a4c7ab444b37c10a88633df6b
    data_processing/data/split_test.json: sha256:dd0cc877c394ecb4e57328c70f625cf2755f9b182ccdd441a5f869069a5c34f3
    data_processing/data/didec_img2objs.json: sha256:293d05bc05624787d7a6d10ea74bf74607583e5cff7d961c885b9d766278fe30
    data_processing/data/CONTENT_captions.json: sha256:d49fe0a5806e5bebb7c7f2e819adb3270fea4534b1947f81f5b1a7cc44f85192
    data_processing/data/scanpaths_DS_CONTENT_centroid.json: sha256:3ff7cb0fba5cab6411b4b76e7b6a510d2c0698e6970bb837a7d208b73d2b1258
  participants: ['2', '3', '4', '5', '8', '9', '10', '12', '13', '15', '16', '17', '19', '20', '21', '22', '23',
    '24', '25', '26', '29', '32', '33', '34', '35', '36', '37', '38', '40', '42', '43', '44',
    '46', '47', '48', '49', '50', '101', '102', '103', '104', '105', '106', '107', '108']
didec-gaze:
  folder: didec
  url: https://didec.uvt.nl/corpus/
  files:
    DIDEC_only_the_eyetracking_data.zip: md5:d572b0b41828986ca48a2fcf6966728a
coco-nl:
  folder: didec-seq-gen
  url: https://raw.githubusercontent.com/dmg-illc/didec-seq-gen/8483ead06d9caffcd7e83b176e97ded12c83e2e6/
  files:
    coconl/captions_train2017_NL3.json: sha256:9ca871631f3389ee2fab52df7ab5aef832b9c9777b3e0503a99c0fe99b266017
    coconl/train_cap_img_ids3.json: sha256:30d7d6cf31d259712b788f6713ac8433598f60dc2107721f7410e62921988064
    coconl/captions_val2017_NL.json: sha256:bd627a381795c38b8db87d8c9973af6b516cc1e42df64e8f380f5bd0712e2be5
    coconl/val_cap_img_ids.json: sha256:ec140cc44e0f43ccfc7d4d64dc1b9db9523998de4d8c5f4ff23aa4c4a0713804
pascal-references:
  folder: cider-matlab
  url: https://raw.githubusercontent.com/vrama91/cider-matlab/734089da05b495bb7a36cece2cd8ddb548d128aa/
  files:
    data/pascal50S.mat: sha256:f927c038104d9579ce89be6b8c1a10415b41ce02519becc28238b6fb75a145ac
votes:
  folder: coco-caption
  url: https://raw.githubusercontent.com/gabrielsantosrv/coco-caption/b5f27535299eacb2bb4b599ac239841625030c8d/
  files:
    experimental_data/pair_pascal.mat: sha256:63925be0d9a9d98d68cfdef2be6667a87b6ee23f08f3a1397edaaee07ad09d84
    experimental_data/consensus_abstract.mat: sha256:73ad4b883b3280a8eadaf97cf9545e74e44792a2cfcd08a9bc90de230244c32a
pascal-labels:
  folder: FLEUR
  url: https://raw.githubusercontent.com/Yebin46/FLEUR/b9cd6c9c086113b9ad3d040522a85c776aff1225/
  files:
    annotations/pascal_50s.json: sha256:f6033bbcf74583a22d289cf080fff5b930c04cf6d29e33e0170552e8e0237da9
flickr8k:
  folder: Image-Caption-Generation
  url: https://raw.githubusercontent.com/siddhantagwl/Image-Caption-Generation/e54a5e83a9bb19cfe10cde932d0207cd79355f8a/
  files:
    Flickr8k_text/ExpertAnnotations.txt: sha256:56c2b1a9e1a46ba73b8b151abd7c3c8b1676fbacadb559d0c2eb6524b166cf4f
    Flickr8k_text/Flickr8k.token.txt: sha256:1e1f3a371ba1a1bf742e6930521c037e046b2bf3fcc2390ba8405e0301ed7689
