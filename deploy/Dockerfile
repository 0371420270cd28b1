# Build from the project's root: docker build -f deploy/Dockerfile -t skillyard .
FROM python:3.12-slim AS build
COPY . /source
RUN python -m venv /opt/skillyard && /opt/skillyard/bin/pip install --no-cache-dir "/source[postgres]"

FROM python:3.12-slim
COPY --from=build /opt/skillyard /opt/skillyard
RUN useradd --uid 10001 --create-home skillyard && install -d -o skillyard /data
USER skillyard
ENV PATH=/opt/skillyard/bin:$PATH SKILLYARD_DATA_DIR=/data HF_HOME=/data/models
VOLUME /data
EXPOSE 8000
ENTRYPOINT ["skillyard"]
CMD ["serve", "--host", "0.0.0.0"]
