# Shows on each pull request what its policy would evict. Copy it to .github/workflows/.
# The secret KUBECONFIG_DATA is a kubeconfig bound to the role in kubernetes/read-only.
# The variable DESCHEDULE_PACKAGE is where npm gets deschedule: a git URL or a tarball.
name: Descheduler dry run

on:
  pull_request:
    paths: [descheduler/policy.yaml]

permissions:
  contents: read
  pull-requests: write

jobs:
  plan:
    runs-on: ubuntu-latest
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 22
      - name: Install deschedule
        env:
          PACKAGE: ${{ vars.DESCHEDULE_PACKAGE }}
        run: |
          npm install --prefix "$RUNNER_TEMP/deschedule" "$PACKAGE"
          echo "$RUNNER_TEMP/deschedule/node_modules/.bin" >> "$GITHUB_PATH"
      - name: Plan
        env:
          KUBECONFIG_DATA: ${{ secrets.KUBECONFIG_DATA }}
        run: |
          printf '%s' "$KUBECONFIG_DATA" > "$RUNNER_TEMP/kubeconfig"
          deschedule --policy descheduler/policy.yaml --kubeconfig "$RUNNER_TEMP/kubeconfig" --dry-run \
            --output markdown=plan.md --output html=plan.html
          cat plan.md >> "$GITHUB_STEP_SUMMARY"
      - uses: actions/upload-artifact@v4
        with:
          name: plan
          path: plan.html
      - name: Comment
        env:
          GH_TOKEN: ${{ github.token }}
          PULL_REQUEST: ${{ github.event.pull_request.number }}
        run: gh pr comment "$PULL_REQUEST" --body-file plan.md
