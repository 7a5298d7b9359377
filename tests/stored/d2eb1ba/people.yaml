version: 1
name: people
paradigm: rhi
rhi: {duration_s: 3, probes: 1}
design: {factors: {position: [left, right]}}
agent: {model: causal_inference}
