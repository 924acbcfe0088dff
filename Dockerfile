FROM python:3.11-slim

COPY . /source
RUN pip install --no-cache-dir --constraint /source/constraints.txt /source \
    && cp -r /source/worker/examples /examples \
    && useradd --create-home --uid 10001 milieu \
    && install --directory --owner milieu /var/cache/milieu /var/lib/milieu

USER milieu
WORKDIR /home/milieu
ENV MILIEU_CACHE=/var/cache/milieu MILIEU_HOME=/var/lib/milieu
VOLUME /var/cache/milieu
ENTRYPOINT ["milieu"]
CMD ["worker"]
