FROM python:3.11-slim AS build
RUN python -m venv /opt/site
WORKDIR /source
COPY requirements.txt .
RUN /opt/site/bin/pip install --no-cache-dir -r requirements.txt
COPY . .
RUN /opt/site/bin/pip install --no-cache-dir --no-deps .

FROM python:3.11-slim
COPY --from=build /opt/site /opt/site
RUN useradd --uid 10001 --user-group --create-home site \
    && install -d -o site -g site -m 700 /data
ENV PATH=/opt/site/bin:$PATH DATA_DIR=/data PYTHONUNBUFFERED=1
USER 10001:10001
WORKDIR /home/site
VOLUME /data
EXPOSE 8000
CMD ["challenge-platform", "serve", "--host", "0.0.0.0"]
