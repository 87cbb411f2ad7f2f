#!/usr/bin/env bash
# Usage: package-release.sh VERSION IMAGE FOLDER
# Writes the npm tarball, its bill of materials, and a chart that pulls IMAGE, into FOLDER.
set -euo pipefail
version=$1
image=$2
mkdir -p "$3"
folder=$(cd "$3" && pwd)
cd "$(dirname "$0")/.."

declared=$(node --print 'require("./package.json").version')
if [[ $version != "$declared" ]]; then
  echo "The release is $version, but package.json says $declared." >&2
  exit 1
fi

npm ci --ignore-scripts
npm pack --pack-destination "$folder"
cp dist/deschedule.cdx.json "$folder"

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cp -R kubernetes/chart "$work/deschedule"
sed "s|^  repository: deschedule$|  repository: $image|" kubernetes/chart/values.yaml > "$work/deschedule/values.yaml"
helm package "$work/deschedule" --version "$version" --app-version "$version" --destination "$work"
# npm gives its tarball the same name.
mv "$work/deschedule-$version.tgz" "$folder/deschedule-chart-$version.tgz"
