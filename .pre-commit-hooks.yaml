- id: reducta-check
  name: reducta check
  description: Find every fault in the specs, without running them.
  entry: reducta check
  language: python
  files: \.reducta$
  require_serial: true

- id: reducta-fmt
  name: reducta fmt
  description: Lay the specs out in the standard way.
  entry: reducta fmt
  language: python
  files: \.reducta$
