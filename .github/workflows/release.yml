name: Release

# A tag gives a draft release. A run started by hand gives only the packages, as artifacts.
on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  version:
    runs-on: ubuntu-24.04
    timeout-minutes: 5
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - name: Check that the tag is the version in Cargo.toml
        if: github.ref_type == 'tag'
        run: |
          version=$(sed -n 's/^version = "\(.*\)"/\1/p' Cargo.toml)
          if [[ $GITHUB_REF_NAME != "v$version" ]]; then
            echo "::error::The tag is $GITHUB_REF_NAME, but Cargo.toml says $version."
            exit 1
          fi

  linux:
    needs: version
    runs-on: ubuntu-24.04
    # A program needs a C library as new as the one that it was built with.
    container: debian:12
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - run: scripts/package
      - name: Build and try the archive
        run: |
          archive=$(scripts/archive)
          tar -xf "$archive" -C "$RUNNER_TEMP" --strip-components=1
          "$RUNNER_TEMP/sennight" --version
          "$RUNNER_TEMP/sennight-desktop" --version
      - name: Try the .deb
        run: |
          apt-get install --yes --no-install-recommends ./target/package/*.deb
          sennight --version
          sennight-desktop --version
      - uses: actions/upload-artifact@v6
        with:
          name: linux
          path: target/package
          if-no-files-found: error

  macos:
    needs: version
    runs-on: macos-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: ./.github/actions/tools
      - run: packaging/bundle
      - name: Build and try the archive
        run: |
          archive=$(scripts/archive)
          tar -xf "$archive" -C "$RUNNER_TEMP" --strip-components=1
          "$RUNNER_TEMP/sennight" --version
          "$RUNNER_TEMP/sennight-desktop" --version
      - name: Try the .dmg
        run: |
          hdiutil attach target/package/*.dmg -readonly -nobrowse -mountpoint "$RUNNER_TEMP/dmg"
          app=$RUNNER_TEMP/dmg/Sennight.app
          codesign --verify --deep --strict "$app"
          test "$(plutil -extract CFBundleExecutable raw "$app/Contents/Info.plist")" = sennight-desktop
          "$app/Contents/MacOS/sennight" --version | grep '^sennight '
          "$app/Contents/MacOS/sennight-desktop" --version | grep '^sennight-desktop '
      - uses: actions/upload-artifact@v6
        with:
          name: macos
          path: target/package
          if-no-files-found: error

  windows:
    needs: version
    runs-on: windows-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: ./.github/actions/tools
      - run: packaging/bundle
      - name: Build and try the archive
        run: |
          archive=$(scripts/archive)
          7z e "$archive" -otarget/unpacked
          target/unpacked/sennight.exe --version
          target/unpacked/sennight-desktop.exe --version
      - name: Try the installer and the uninstaller
        shell: pwsh
        run: |
          function UserPath { [Environment]::GetEnvironmentVariable('Path', 'User') }
          $folder = "$env:LOCALAPPDATA\Programs\Sennight"
          $chats = New-Item -Force "$env:LOCALAPPDATA\sennight\sennight.db"
          $before = UserPath

          Start-Process -Wait (Get-Item target/package/*-setup.exe).FullName /S
          if ((& "$folder\sennight.exe" --version) -notmatch '^sennight ') { throw 'sennight did not run' }
          if ($LASTEXITCODE) { throw 'sennight failed' }
          if ((UserPath) -split ';' -notcontains $folder) { throw 'It is not on the PATH' }
          $link = "$env:APPDATA\Microsoft\Windows\Start Menu\Programs\Sennight.lnk"
          $opens = (New-Object -ComObject WScript.Shell).CreateShortcut($link).TargetPath
          if ($opens -ne "$folder\sennight-desktop.exe") { throw "The shortcut opens $opens" }
          if (-not (Test-Path $opens)) { throw 'sennight-desktop is missing' }

          Start-Process -Wait "$folder\uninstall.exe" /S
          if (Test-Path "$folder\sennight*.exe") { throw 'A program was left behind' }
          if ("$(UserPath)" -ne "$before") { throw 'The PATH is not as it was' }
          if (-not (Test-Path $chats)) { throw 'The chats were deleted' }
      - uses: actions/upload-artifact@v6
        with:
          name: windows
          path: target/package
          if-no-files-found: error

  # The only job that can write, and it runs none of the project's code.
  draft:
    if: github.ref_type == 'tag'
    needs: [linux, macos, windows]
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v7
        with:
          path: packages
          merge-multiple: true
      - name: Write the checksums and draft the release
        working-directory: packages
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: |
          sha256sum -- * | tee ../SHA256SUMS
          gh release create "$GITHUB_REF_NAME" ./* ../SHA256SUMS --draft --verify-tag \
            --title "Sennight ${GITHUB_REF_NAME#v}" --notes "CHANGELOG.md says what has changed."
