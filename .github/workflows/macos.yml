name: macOS

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

jobs:
  self-test:
    runs-on: macos-latest
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - name: Build
        id: build
        run: |
          cargo build --locked
          echo "$PWD/target/debug" >>"$GITHUB_PATH"
      - run: sudo safaridriver --enable
      - run: valetkey doctor --backend isolated --browser safari

      # This comes before anything opens Safari, beside which safaridriver is reported not to start.
      - name: Self-test through safaridriver
        run: valetkey doctor --self-test --browser safari
      - name: Self-test in Chrome
        if: ${{ !cancelled() && steps.build.outcome == 'success' }}
        run: valetkey doctor --self-test --browser chromium --headless

      # The runner's image grants Automation, Accessibility and Screen Recording, though not in every
      # release. It leaves JavaScript from Apple Events off, and Safari may ignore this preference.
      - name: Self-test through Apple Events
        if: ${{ !cancelled() && steps.build.outcome == 'success' }}
        continue-on-error: true
        timeout-minutes: 5
        run: |
          defaults write com.apple.Safari IncludeDevelopMenu -bool true
          defaults write com.apple.Safari AllowJavaScriptFromAppleEvents -bool true
          open -a Safari
          status=0
          valetkey doctor --self-test --backend safari || status=1
          valetkey doctor --backend safari || status=1
          exit "$status"
