# Publishes the site. Once, under Settings > Pages, set the source to "GitHub Actions".
name: Pages

on:
  push:
    branches: [main]
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: pages

jobs:
  build:
    runs-on: ubuntu-latest
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v4
      - uses: astral-sh/setup-uv@v6
        with:
          python-version: "3.12"
      - run: uv run --no-dev --extra site wavegrade site --out site --address "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY"
      - uses: actions/upload-pages-artifact@v3
        with:
          path: site

  publish:
    needs: build
    runs-on: ubuntu-latest
    permissions:
      contents: write
      pages: write
      id-token: write
    environment:
      name: github-pages
      url: ${{ steps.pages.outputs.page_url }}
    steps:
      - uses: actions/download-artifact@v4
        with:
          name: github-pages
      - name: Replace the gh-pages branch, from which Colab opens its copies
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          mkdir site && tar -xf artifact.tar -C site && cd site
          git init --quiet --initial-branch gh-pages
          git add --all
          git -c user.name=github-actions -c user.email=github-actions@github.com commit --quiet -m "Build the site from $GITHUB_SHA"
          gh auth setup-git
          git push --force "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY" gh-pages
      - id: pages
        uses: actions/deploy-pages@v4
