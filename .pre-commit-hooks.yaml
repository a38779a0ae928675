- id: kerlint
  name: kerlint
  description: Find the faults in Keras model scripts and notebooks.
  entry: kerlint --force-exclude
  language: rust
  types_or: [python, jupyter]
  # Files that import each other are judged together, and kerlint uses every core itself.
  require_serial: true
  minimum_pre_commit_version: "2.21.0"

- id: kerlint-fix
  name: kerlint --fix
  description: Repair the faults in Keras model scripts and notebooks, and report the rest.
  entry: kerlint --force-exclude --fix
  language: rust
  types_or: [python, jupyter]
  require_serial: true
  minimum_pre_commit_version: "2.21.0"
