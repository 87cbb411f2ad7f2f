# The bundle is the same on every platform, so it is built once, without emulation.
FROM --platform=$BUILDPLATFORM node:24-trixie-slim AS build
WORKDIR /src
COPY package.json package-lock.json ./
RUN npm ci --ignore-scripts
COPY scripts scripts
COPY src src
RUN npm run build

FROM node:24-alpine3.24 AS runtime

# The bundle holds every library, so the image needs neither npm nor node_modules.
FROM alpine:3.24
RUN apk add --no-cache libstdc++
COPY --from=runtime /usr/local/bin/node /usr/local/bin/node
# Node's Alpine image lacks the licence on the platforms for which it is compiled from source.
COPY --from=build /usr/local/LICENSE /usr/local/share/licenses/node/LICENSE
COPY --from=build /src/dist /app/dist
COPY bin /app/bin
COPY LICENSE /app/LICENSE
USER 65532:65532
ENTRYPOINT ["node", "/app/bin/deschedule.cjs"]
