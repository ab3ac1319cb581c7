name: Certify new releases

on:
  schedule:
    - cron: "17 4 * * *"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  # This job runs code that nobody has reviewed yet, so it can write nothing to the repository.
  certify:
    runs-on: ubuntu-latest
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - run: make setup
      - run: .venv/bin/twinstrument certify --new
      - name: Keep the targets that passed, even if another release failed
        if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v6
        with:
          name: targets
          path: targets/

  # It needs "Allow GitHub Actions to create and approve pull requests", under the repository's
  # Settings > Actions > General > Workflow permissions.
  propose:
    needs: certify
    if: ${{ !cancelled() }}
    runs-on: ubuntu-latest
    timeout-minutes: 10
    permissions:
      actions: write
      contents: write
      pull-requests: write
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - uses: actions/download-artifact@v7
        with:
          name: targets
          path: targets/
      - run: make registry
      - name: Open or update a pull request
        env:
          GH_TOKEN: ${{ github.token }}
          BRANCH: certify-new-releases
        run: |
          git add 'targets/*.json' docs/frameworks/versions.md
          if git diff --cached --quiet; then exit 0; fi
          git -c user.name='github-actions[bot]' \
            -c user.email='41898282+github-actions[bot]@users.noreply.github.com' \
            commit -m 'Certify new releases' -m 'They passed every oracle in the scheduled job.'
          git push --force origin "HEAD:refs/heads/$BRANCH"
          if [ -z "$(gh pr list --head "$BRANCH")" ]; then
            gh pr create --head "$BRANCH" --title 'Certify new releases' \
              --body 'They passed every oracle in the scheduled job.'
          fi
          # A push with this token starts no workflow by itself.
          gh workflow run ci.yml --ref "$BRANCH"
