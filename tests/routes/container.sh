#!/usr/bin/env bash
# Builds the image, then runs the tiny study inside it and, job by job, through Apptainer.
# It needs no Docker engine and no registry: buildah builds on a base that debootstrap makes.
# As in the default base, that is Debian with the required Python in /usr/local. CUDA_BUILD selects another torch.
source "$(dirname "$0")/common.sh"

require_root
debian_packages buildah debootstrap
conda_forge_program apptainer
conda_forge_program micromamba
export BUILDAH_ISOLATION=chroot TMPDIR=$scratch APPTAINER_CACHEDIR=$scratch/cache
buildah=(buildah --storage-driver vfs --root "$scratch/images" --runroot "$scratch/state")

quietly debootstrap --variant=minbase "${DEBIAN_SUITE:-trixie}" "$scratch/debian"
quietly micromamba create --yes --root-prefix "$scratch/mamba" --prefix "$scratch/python" --relocate-prefix /usr/local \
  --override-channels --channel conda-forge "python=$(cat "$repo/.python-version")"
cp -a "$scratch/python/." "$scratch/debian/usr/local"
base=$("${buildah[@]}" from scratch)
quietly "${buildah[@]}" add "$base" "$scratch/debian" /
quietly "${buildah[@]}" commit --rm "$base" localhost/base

# pip in the image gets this machine's certificates and folder of wheels, if it has any.
pip_options=()
for name in PIP_CERT PIP_FIND_LINKS; do
  [ -e "${!name:-}" ] && pip_options+=(--volume "${!name}:/run/$name:ro" --build-arg "$name=/run/$name")
done
[ -z "${CUDA_BUILD:-}" ] || pip_options+=(--build-arg "CUDA_BUILD=$CUDA_BUILD")
quietly "${buildah[@]}" build --pull-never --build-arg BASE=localhost/base "${pip_options[@]}" \
  --file "$repo/containers/Dockerfile" --tag localhost/survdescent "$repo"

echo "As Docker would run it, as a user unknown to the image:"
install -d -o 4321 "$scratch/inside"
cp "$tiny" "$scratch/inside/config.yaml"
container=$("${buildah[@]}" from localhost/survdescent)
quietly "${buildah[@]}" run --user 4321:4321 --volume "$scratch/inside:/data" "$container" \
  survdescent run --cores "$cores"
expect_same_as_venv "$scratch/inside"

echo "With --sdm apptainer, whose root is read-only:"
quietly "${buildah[@]}" push localhost/survdescent "docker-archive:$scratch/image.tar"
export SURVDESCENT_IMAGE=$scratch/survdescent.sif
quietly apptainer build --mksquashfs-args "-noI -noD -noF" "$SURVDESCENT_IMAGE" "docker-archive:$scratch/image.tar"
unset TMPDIR
cd "$repo"
quietly snakemake --cores "$cores" --sdm apptainer --apptainer-args=--no-privs \
  --configfile "$tiny" --directory "$scratch/apptainer"
jobs_python=$(apptainer exec --no-privs "$SURVDESCENT_IMAGE" python --version)
grep -q "$jobs_python," "$scratch/apptainer/results/tiny/provenance.json" || fail "jobs did not use $jobs_python"
expect_same_as_venv "$scratch/apptainer"
