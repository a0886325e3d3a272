# Laid over study.yaml by `gazecap demo`: small models on the generated corpus.
language: nl
seeds: [1, 2, 3]
min_word_count: 4
study: {name: demo, generated: true, boxes: boxes.csv, held_out_share: 0.2}
screen: {width_px: 1024, height_px: 768, width_cm: 30.0, distance_cm: 70.0}
backbone: {architecture: resnet18, weights: timm/resnet18.a1_in1k}
regions: {source: grid}
coco: {source: files, train: [captions/train.csv], val: [captions/val.csv], images: captions/images, val_images: null}
vectors: {dimensions: 32, epochs: 20}
model: {hidden: 64, embedding: 32, attention: 16, projection: 32, tie_weights: false, init_from_vectors: false}
pretraining: {regions: images, images_per_class: null, epochs: 20, patience: 20, batch_size: 16, learning_rate: 0.02, dropout: 0.0}
training: {epochs: 14, patience: 14, batch_size: 8, learning_rate: 0.02, dropout: 0.1}
decoding: {beam: 3, max_steps: 16, word_bonus: 0.0, block_repeats: false}
