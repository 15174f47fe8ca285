# How scripts/results measures each recipe, and the figure to compare it with. scripts/records/plans.py has the fields.
alphago-small:
  flags: --data.path $ZOO_DATA_DIR/go/pro-games
  published: 57.0% (Silver et al., with 13 layers of 192 filters and 160,000 games)
cifar10-fast: {published: "91.25% (He et al., ResNet-20)"}
cifar10-goyal: {published: "91.25% (He et al., in 64,000 updates)"}
cifar10-gpu: {published: "94.01% in 2.59 s on an A100 (airbench)"}
cifar10-resnet20: {published: "91.25% (He et al., in 64,000 updates)"}
cora-gat: {published: "83.0% ± 0.7 (Veličković et al.)", seeds: 10}
d2l-alexnet: {published: 88.3% (d2l)}
d2l-batchnorm: {published: 70.8% (d2l)}
d2l-batchnorm-written-out: {published: 80.7% (d2l)}
d2l-dropout: {published: 84.4% (d2l)}
d2l-googlenet: {published: 88.6% (d2l)}
d2l-lenet: {published: 77.9% (d2l)}
d2l-mlp: {published: 83.8% (d2l)}
d2l-nin: {published: 79.0% (d2l)}
d2l-resnet18: {published: 89.3% (d2l)}
d2l-softmax: {published: 82.8% (d2l)}
d2l-vgg: {published: 92.0% (d2l)}
fashion-alexnet: {published: 88.3% (d2l)}
fashion-best: {published: "94.9% (Zalando's list, augmented ResNet-18)"}
fashion-fast: {published: "91.6% (Zalando's list, two convolutions)"}
fashion-googlenet: {published: 88.6% (d2l)}
fashion-mlp: {published: "88.33% (Zalando's list, MLP 256-128-100)"}
fashion-nin: {published: 79.0% (d2l)}
fashion-resnet18: {published: 89.3% (d2l)}
fashion-vgg: {published: 92.0% (d2l)}
food11:
  needs: data that takes a Kaggle login
  published: 73.2% (the homework's medium baseline, on Kaggle's test set)
  score: val/accuracy
house-prices: {published: 0.170 (d2l), score: val/log_rmse, folds: 5}
imagenet-goyal:
  flags: --data.path $ZOO_DATA_DIR/imagenet
  needs: ImageNet and many GPUs
  published: 76.3% (Goyal et al.)
  score: val/accuracy
lines-bert: {published: "91.08% (Trevett, on another English treebank)"}
lines-bilstm: {published: "88.26% (Trevett, on another English treebank)"}
listops-full: {published: "36.37% (Long Range Arena, on longer sequences); the commonest class gets 16.4%"}
listops-linear: {published: "16.13% (Long Range Arena, on longer sequences)"}
listops-truncated: {published: "15.82% (Long Range Arena, on longer sequences)"}
multi30k-bahdanau: {published: 28.3 tokenised (Trevett), score: test/bleu_tokenised}
multi30k-seq2seq: {published: 20.6 tokenised (Trevett), score: test/bleu_tokenised}
multi30k-transformer: {published: 36.5 tokenised (Trevett), score: test/bleu_tokenised}
photos-resnet18: {flags: --data.path $ZOO_DATA_DIR/food101-hw3-layout, score: val/accuracy}
rts-cnn: {published: 99.2% (Jaderberg et al.)}
rts-transformer: {published: 99.4% to 99.5% (Jaderberg et al.)}
sst2-bert: {published: "93.5% (Devlin et al., from 67,000 phrases)"}
sst2-bilstm: {published: "87.5% (Tai et al., from phrases)"}
tatoeba-chinese: {score: test/bleu}
tatoeba-french: {score: test/bleu}
timemachine-gru: {score: test/perplexity}
timemachine-lstm: {score: test/perplexity}
timemachine-lstmn: {score: test/perplexity}
timemachine-rnn: {score: test/perplexity}
timemachine-transformer: {score: test/perplexity}
wikitext2-bert: {published: the commonest token gets 6.2% of the masked ones}
wikitext2-lstm: {score: test/perplexity}
