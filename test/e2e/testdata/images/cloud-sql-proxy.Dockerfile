# The real proxy, laid out like its official image. The variables keep it from looking
# for credentials or a metadata server and from exporting metrics: it talks only to the stand-in.
FROM scratch
COPY cloud-sql-proxy /cloud-sql-proxy
ENV CSQL_PROXY_TOKEN=stand-in \
    CSQL_PROXY_ENABLE_BUILTIN_METRICS=false \
    CSQL_PROXY_SQLADMIN_API_ENDPOINT=http://cloudsql.stand-in:8080/ \
    GCE_METADATA_HOST=cloudsql.stand-in:8080
USER 65532
ENTRYPOINT ["/cloud-sql-proxy"]
