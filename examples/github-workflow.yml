# Shows on each pull request what its change of policy would change. Copy it to .github/workflows/.
# The secret KUBECONFIG_DATA is a kubeconfig bound to the role in kubernetes/read-only.
# The variable DESCHEDULE_PACKAGE is where npm gets deschedule: a git URL or a tarball.
name: Descheduler dry run

on:
  pull_request:
    paths: [descheduler/policy.yaml]

permissions:
  contents: read
  pull-requests: write

# A run for an older push must not overwrite the comment of a newer one.
concurrency:
  group: deschedule-${{ github.event.pull_request.number }}
  cancel-in-progress: true

env:
  POLICY: descheduler/policy.yaml

jobs:
  plan:
    runs-on: ubuntu-latest
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v4
        with:
          # This checks out the pull request merged into its base, so HEAD^ is the base.
          fetch-depth: 2
      - uses: actions/setup-node@v4
        with:
          node-version: 24
      - name: Install deschedule
        env:
          PACKAGE: ${{ vars.DESCHEDULE_PACKAGE }}
        run: |
          npm install --prefix "$RUNNER_TEMP/deschedule" --allow-git=all "$PACKAGE"
          echo "$RUNNER_TEMP/deschedule/node_modules/.bin" >> "$GITHUB_PATH"
      - name: Plan
        env:
          KUBECONFIG_DATA: ${{ secrets.KUBECONFIG_DATA }}
        run: |
          printf '%s' "$KUBECONFIG_DATA" > "$RUNNER_TEMP/kubeconfig"
          # There is no baseline if the pull request adds the policy, or repairs one that was invalid.
          baseline=()
          if git show "HEAD^:$POLICY" > base-policy.yaml && deschedule validate base-policy.yaml; then
            baseline=(--baseline base-policy.yaml)
          fi
          deschedule --policy "$POLICY" "${baseline[@]}" --kubeconfig "$RUNNER_TEMP/kubeconfig" --dry-run \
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
        run: |
          # The report's heading tells its comment from those of other workflows.
          issues="repos/$GITHUB_REPOSITORY/issues"
          ours='.[] | select(.user.login == "github-actions[bot]" and (.body | startswith("## deschedule"))) | .id'
          ids=$(gh api --paginate "$issues/$PULL_REQUEST/comments" --jq "$ours")
          if [ -n "$ids" ]; then
            gh api --silent --method PATCH "$issues/comments/$(tail -n 1 <<< "$ids")" --field body=@plan.md
          else
            gh api --silent --method POST "$issues/$PULL_REQUEST/comments" --field body=@plan.md
          fi
