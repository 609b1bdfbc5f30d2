version: "2"

linters:
  default: standard
  enable:
    - depguard
    - errorlint
    - gocritic
    - misspell
    - nolintlint
    - revive
    - unconvert
    - unparam
  settings:
    nolintlint:
      require-explanation: true
      require-specific: true
    # Each package may import only those below it in docs/architecture.md.
    depguard:
      rules:
        fuse:
          files: ["!$test", "!${config-path}/mount/**"]
          deny:
            - { pkg: github.com/hanwen/go-fuse, desc: only mount talks to the kernel }
        product:
          files: ["!$test", "!${config-path}/e2e/**", "!${config-path}/bench/**"]
          deny:
            - { pkg: tuskfs/e2e, desc: the harness is for tests }
        mount:
          files: ["${config-path}/mount/**", "!$test"]
          list-mode: lax
          allow: [tuskfs/mount/session, tuskfs/vfs, tuskfs/store, tuskfs/internal]
          deny: &down [{ pkg: tuskfs/, desc: imports point down the table in docs/architecture.md }]
        vfs:
          files: ["${config-path}/vfs/*.go", "!$test"]
          list-mode: lax
          allow:
            [tuskfs/vfs/, tuskfs/encoders, tuskfs/selection, tuskfs/decoders,
             tuskfs/cache, tuskfs/store, tuskfs/internal]
          deny: *down
        inputsplit:
          files: ["${config-path}/vfs/inputsplit/**", "!$test"]
          list-mode: lax
          allow:
            [tuskfs/vfs/view, tuskfs/vfs/dataset, tuskfs/vfs/source, tuskfs/vfs/inorder,
             tuskfs/decoders, tuskfs/store, tuskfs/internal]
          deny: *down
        view:
          files: ["${config-path}/vfs/view/*.go", "!$test"]
          list-mode: lax
          allow:
            [tuskfs/vfs/view/, tuskfs/vfs/dataset, tuskfs/vfs/indexshare, tuskfs/vfs/source,
             tuskfs/vfs/statcache, tuskfs/vfs/statistics, tuskfs/vfs/readahead, tuskfs/vfs/inorder,
             tuskfs/vfs/recent, tuskfs/encoders, tuskfs/selection, tuskfs/decoders,
             tuskfs/cache, tuskfs/store, tuskfs/internal]
          deny: *down
        lazy:
          files: ["${config-path}/vfs/view/lazy/**", "${config-path}/vfs/view/splitindex/**", "!$test"]
          list-mode: lax
          allow:
            [tuskfs/vfs/view/lazy, tuskfs/vfs/inorder, tuskfs/decoders/format, tuskfs/decoders/record,
             tuskfs/cache, tuskfs/internal]
          deny: *down
        dataset:
          files: ["${config-path}/vfs/dataset/**", "!$test"]
          list-mode: lax
          allow:
            [tuskfs/vfs/dataset, tuskfs/vfs/view/name, tuskfs/vfs/source, tuskfs/vfs/statcache,
             tuskfs/vfs/statistics, tuskfs/vfs/readahead, tuskfs/vfs/inorder, tuskfs/vfs/recent,
             tuskfs/encoders, tuskfs/selection, tuskfs/decoders, tuskfs/cache,
             tuskfs/store, tuskfs/internal]
          deny: *down
        source:
          files: ["${config-path}/vfs/source/**", "${config-path}/vfs/indexshare/**", "!$test"]
          list-mode: lax
          allow:
            [tuskfs/vfs/dataset/snapshot, tuskfs/vfs/indexshare/, tuskfs/vfs/statcache, tuskfs/vfs/statistics,
             tuskfs/vfs/readahead, tuskfs/vfs/inorder, tuskfs/vfs/recent, tuskfs/decoders,
             tuskfs/cache, tuskfs/store, tuskfs/internal]
          deny: *down
        vfs-base:
          files:
            - "${config-path}/vfs/statcache/**"
            - "${config-path}/vfs/statistics/**"
            - "${config-path}/vfs/readahead/**"
            - "${config-path}/vfs/inorder/**"
            - "${config-path}/vfs/recent/**"
            - "${config-path}/vfs/access/**"
            - "${config-path}/vfs/staging/**"
            - "!$test"
          list-mode: lax
          allow: [tuskfs/cache, tuskfs/store, tuskfs/internal]
          deny: *down
        name:
          files: ["${config-path}/vfs/view/name/**", "!$test"]
          list-mode: lax
          allow: [tuskfs/selection, tuskfs/decoders, tuskfs/internal]
          deny: *down
        encoders:
          files: ["${config-path}/encoders/**", "!$test"]
          list-mode: lax
          allow: [tuskfs/encoders, tuskfs/selection, tuskfs/decoders, tuskfs/internal]
          deny: *down
        selection:
          files: ["${config-path}/selection/**", "!$test"]
          list-mode: lax
          allow: [tuskfs/selection, tuskfs/encoders/spell, tuskfs/encoders/text, tuskfs/decoders, tuskfs/internal]
          deny: *down
        decoders:
          files: ["${config-path}/decoders/**", "!${config-path}/decoders/formattest/**", "!$test"]
          list-mode: lax
          allow: [tuskfs/decoders, tuskfs/internal]
          deny: *down
        cache:
          files: ["${config-path}/cache/**", "${config-path}/internal/**", "!$test"]
          list-mode: lax
          allow: [tuskfs/internal]
          deny: *down
        store:
          files: ["${config-path}/store/**", "!$test"]
          list-mode: lax
          allow: [tuskfs/store, tuskfs/internal]
          deny: *down
  exclusions:
    rules:
      # A deferred Close follows a read, or a Close that was checked.
      - linters: [errcheck]
        source: '^\s*defer .*\.Close\(\)'

formatters:
  enable:
    - gofmt

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
