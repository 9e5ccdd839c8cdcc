# From the repository's root: docker build -f deploy/Dockerfile -t eigenwatch .
FROM python:3.11-slim AS build
WORKDIR /source
COPY pyproject.toml constraints.txt README.md ./
COPY services services
RUN python -m venv /opt/eigenwatch \
    && /opt/eigenwatch/bin/pip install --no-cache-dir -c constraints.txt .

FROM python:3.11-slim
RUN useradd --uid 10001 --no-create-home --home-dir /site eigenwatch \
    && install -d -o eigenwatch -m 700 /site
COPY --from=build /opt/eigenwatch /opt/eigenwatch
ENV PATH=/opt/eigenwatch/bin:$PATH \
    EIGENWATCH_SITE=/site \
    EIGENWATCH_DASHBOARD__HOST=0.0.0.0
USER 10001
WORKDIR /site
VOLUME /site
EXPOSE 8380
HEALTHCHECK --interval=30s --timeout=10s --start-period=2m \
    CMD ["python", "-c", "import urllib.request as u; u.build_opener(u.ProxyHandler({})).open('http://127.0.0.1:8380/healthz')"]
ENTRYPOINT ["eigenwatch"]
CMD ["run"]
