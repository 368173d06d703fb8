ARG NODE_IMAGE=node:22-slim

FROM ${NODE_IMAGE} AS build
WORKDIR /app
COPY package.json package-lock.json .npmrc ./
RUN npm ci --ignore-scripts
COPY . .
# The image holds what the package does, so the tests of the one speak for the other.
RUN npm pack --pack-destination /tmp && tar -xzf /tmp/tranche-*.tgz -C /tmp

FROM ${NODE_IMAGE} AS dependencies
WORKDIR /app
COPY package.json package-lock.json .npmrc ./
RUN npm ci --omit=dev --ignore-scripts

FROM ${NODE_IMAGE}
ENV NODE_ENV=production
WORKDIR /app
COPY --from=dependencies /app/node_modules node_modules
COPY --from=build /tmp/package .
RUN ln -s /app/bin/tranche.js /usr/local/bin/tranche
# By number, since Kubernetes cannot tell that a name is not root.
USER 1000:1000
EXPOSE 8080
ENTRYPOINT ["node", "/app/bin/tranche.js"]
CMD ["--help"]
