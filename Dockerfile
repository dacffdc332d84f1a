# Wraps a static binary, so that building pulls nothing: see `make image`.
# The binary carries public CA roots for EC2. For a base with your own, set BASE_IMAGE.
ARG BASE_IMAGE=scratch
FROM ${BASE_IMAGE}
COPY podfitter /podfitter
# Numeric, so that the kubelet can check runAsNonRoot.
USER 65532:65532
ENTRYPOINT ["/podfitter"]
