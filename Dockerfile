# Wraps a static binary, so that building pulls nothing: see `make image`.
# podfitter talks only to the API server, and so needs no CA roots. For a base
# that has them, set BASE_IMAGE.
ARG BASE_IMAGE=scratch
FROM ${BASE_IMAGE}
COPY podfitter /podfitter
# Numeric, so that the kubelet can check runAsNonRoot.
USER 65532:65532
ENTRYPOINT ["/podfitter"]
