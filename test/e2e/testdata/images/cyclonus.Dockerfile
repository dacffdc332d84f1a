FROM scratch
COPY agnhost worker /
