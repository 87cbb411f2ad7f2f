FROM node:22-alpine3.22 AS build
WORKDIR /src
COPY package.json package-lock.json ./
RUN npm ci --ignore-scripts
COPY bin bin
COPY examples examples
COPY scripts scripts
COPY src src
RUN npm run build

# The bundle holds every library, so the image needs neither npm nor node_modules.
FROM alpine:3.22
RUN apk add --no-cache libstdc++
COPY --from=build /usr/local/bin/node /usr/local/bin/node
COPY --from=build /src/bin /app/bin
COPY --from=build /src/dist /app/dist
COPY LICENSE /app/LICENSE
USER 65532:65532
ENTRYPOINT ["node", "/app/bin/deschedule.cjs"]
