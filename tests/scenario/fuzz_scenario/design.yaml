toy:
design: {method: latin-hypercube, points: 5, seed: 2}
sweep:
  toy.count: {from: 1, to: 9}
  toy.period: {from: 1ms, to: 2s, scale: log}
  toy.method: [plain, scaled]
