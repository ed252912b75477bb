# Read by packaging/build, in a folder that holds the built files.
name: safesh
arch: ${ARCH}
version: ${VERSION}
section: shells
maintainer: The safesh authors
license: MIT
description: |-
  take back any command, in bash, zsh, fish or a coding agent
  safesh stops rm -rf before any of the line runs, shows what would go, and
  runs it only after a validation and one exact retry. What a line changes
  is kept, and safesh undo takes it back.
depends:
  - bash
suggests:
  - git
contents:
  - src: safesh
    dst: /usr/bin/safesh
    file_info: { mode: 0755 }
  - src: safesh.1.gz
    dst: /usr/share/man/man1/safesh.1.gz
  - src: completions/safesh.bash
    dst: /usr/share/bash-completion/completions/safesh
  - src: completions/_safesh
    dst: /usr/share/zsh/vendor-completions/_safesh
  - src: completions/safesh.fish
    dst: /usr/share/fish/vendor_completions.d/safesh.fish
  - src: LICENSE
    dst: /usr/share/doc/safesh/copyright
  - src: README.md
    dst: /usr/share/doc/safesh/README.md
  - src: CHANGELOG.md
    dst: /usr/share/doc/safesh/CHANGELOG.md
  - src: docs
    dst: /usr/share/doc/safesh/docs
    type: tree
scripts:
  postinstall: postinst
  postremove: postrm
