# Outside models on the boards. CONTRIBUTING.md explains each key.
# These three packages live in this repository, which is the folder above this file.
chronos-2:
  repository: ..
  commit: b21957cbd4058a94323959eeb4c13e76d60cf145
  folder: examples/wqbench-chronos
  model: chronos-2[context=1024]
  link: https://arxiv.org/abs/2510.15821
  pretrained_on: Public time series of many fields, and synthetic ones. The paper lists them.

nhits:
  repository: ..
  commit: b21957cbd4058a94323959eeb4c13e76d60cf145
  folder: examples/wqbench-neuralforecast
  model: nhits
  link: https://arxiv.org/abs/2201.12886
  pretrained_on: nothing

mstl:
  repository: ..
  commit: b21957cbd4058a94323959eeb4c13e76d60cf145
  folder: examples/wqbench-statsforecast
  model: mstl
  link: https://arxiv.org/abs/2107.13462
  pretrained_on: nothing
