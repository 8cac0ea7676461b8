# Validates the transfer files on a pull request, and deploys them on main with no key.
# Copy it to .github/workflows/snowmelt.yml. docs/environments.md has the set-up.
name: Snowmelt

on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read

# Two deployments must not overlap, and none is stopped half-way.
concurrency:
  group: snowmelt-${{ github.ref }}

jobs:
  validate:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-java@v5
        with: {distribution: temurin, java-version: 17, cache: maven}
      - run: |
          for folder in environments/*/transfers; do
            deploy/snowmelt validate "$folder"
          done

  deploy:
    if: github.event_name == 'push'
    needs: validate
    runs-on: ubuntu-latest
    timeout-minutes: 60
    permissions:
      contents: read
      id-token: write
    strategy:
      # One at a time, so that a failure in dev cancels prod.
      max-parallel: 1
      matrix:
        environment: [dev, prod]
    environment: ${{ matrix.environment }}
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-java@v5
        with: {distribution: temurin, java-version: 17, cache: maven}
      - uses: google-github-actions/auth@v3
        with:
          workload_identity_provider: ${{ vars.WORKLOAD_IDENTITY_PROVIDER }}
          service_account: ${{ vars.SERVICE_ACCOUNT }}
      - uses: google-github-actions/setup-gcloud@v3
        with: {install_components: bq}
      - run: deploy/deploy --transfers "environments/$ENVIRONMENT/transfers"
        env:
          ENVIRONMENT: ${{ matrix.environment }}
