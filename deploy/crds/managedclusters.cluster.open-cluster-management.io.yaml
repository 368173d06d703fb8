---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: managedclusters.cluster.open-cluster-management.io
spec:
  group: cluster.open-cluster-management.io
  scope: Cluster
  names:
    kind: ManagedCluster
    listKind: ManagedClusterList
    plural: managedclusters
    singular: managedcluster
    shortNames:
      - mcl
      - mcls
  versions:
    - name: v1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - name: Hub accepted
          type: boolean
          jsonPath: .spec.hubAcceptsClient
        - name: Joined
          type: string
          jsonPath: .status.conditions[?(@.type=="ManagedClusterJoined")].status
        - name: Available
          type: string
          jsonPath: .status.conditions[?(@.type=="ManagedClusterConditionAvailable")].status
        - name: Version
          type: string
          jsonPath: .status.version.kubernetes
        - name: Age
          type: date
          jsonPath: .metadata.creationTimestamp
      schema:
        openAPIV3Schema:
          type: object
          properties:
            apiVersion:
              type: string
              description: The API group and version of this object.
            kind:
              type: string
              description: The kind of this object.
            metadata:
              type: object
            spec:
              description: The hub's view of the cluster.
              type: object
              properties:
                hubAcceptsClient:
                  description: Accepts the cluster, and makes its namespace on the hub.
                  type: boolean
                leaseDurationSeconds:
                  description: How often the agent renews its lease. After five missed renewals the cluster is unreachable.
                  type: integer
                  minimum: 0
                  default: 60
                managedClusterClientConfigs:
                  description: How others may reach the cluster. Tranche never connects to it.
                  type: array
                  items:
                    type: object
                    properties:
                      url:
                        type: string
                        pattern: ^https:\/\/
                        description: The HTTPS address of its API server.
                      caBundle:
                        description: The CA certificates to trust.
                        type: string
                        format: byte
                    required:
                      - url
                taints:
                  description: Marks that keep Placements from selecting the cluster.
                  type: array
                  items:
                    type: object
                    properties:
                      key:
                        type: string
                        minLength: 1
                        maxLength: 316
                        description: The key of the taint.
                      value:
                        description: Its value.
                        type: string
                        maxLength: 1024
                      effect:
                        type: string
                        enum:
                          - NoSelect
                          - PreferNoSelect
                          - NoSelectIfNew
                        description: What it does to Placements that do not tolerate it.
                      timeAdded:
                        description: When it was added. The hub fills this in.
                        nullable: true
                        type: string
                        format: date-time
                    required:
                      - key
                      - effect
              default: {}
            status:
              description: What the hub and the agent have observed.
              type: object
              properties:
                conditions:
                  type: array
                  items:
                    type: object
                    properties:
                      type:
                        type: string
                        description: What the condition is about.
                      status:
                        type: string
                        enum:
                          - "True"
                          - "False"
                          - Unknown
                        description: Whether it holds.
                      reason:
                        type: string
                        description: Why, as one word for programs.
                      message:
                        type: string
                        description: Why, for people.
                      lastTransitionTime:
                        type: string
                        format: date-time
                        description: When the status last changed.
                      observedGeneration:
                        description: The generation that the condition describes.
                        type: integer
                    required:
                      - type
                      - status
                      - reason
                      - message
                      - lastTransitionTime
                  description: The latest observations of this object.
                capacity:
                  description: Resources, summed over all nodes.
                  type: object
                  additionalProperties:
                    anyOf:
                      - type: integer
                      - type: string
                    x-kubernetes-int-or-string: true
                allocatable:
                  description: Resources that schedulable nodes offer.
                  type: object
                  additionalProperties:
                    anyOf:
                      - type: integer
                      - type: string
                    x-kubernetes-int-or-string: true
                version:
                  description: What the cluster runs.
                  type: object
                  properties:
                    kubernetes:
                      description: The version of Kubernetes.
                      type: string
                clusterClaims:
                  description: The ClusterClaims found on the cluster.
                  type: array
                  items:
                    type: object
                    properties:
                      name:
                        type: string
                        description: The name of the ClusterClaim.
                      value:
                        type: string
                        description: Its value.
                    required:
                      - name
                      - value
                managedNamespaces:
                  description: Kept for Open Cluster Management's own controllers; Tranche does not fill it.
                  type: array
                  items:
                    type: object
                    properties:
                      name:
                        type: string
                        description: The namespace.
                      clusterSet:
                        type: string
                        description: The set that asks for it.
                      conditions:
                        type: array
                        items:
                          type: object
                          properties:
                            type:
                              type: string
                              description: What the condition is about.
                            status:
                              type: string
                              enum:
                                - "True"
                                - "False"
                                - Unknown
                              description: Whether it holds.
                            reason:
                              type: string
                              description: Why, as one word for programs.
                            message:
                              type: string
                              description: Why, for people.
                            lastTransitionTime:
                              type: string
                              format: date-time
                              description: When the status last changed.
                            observedGeneration:
                              description: The generation that the condition describes.
                              type: integer
                          required:
                            - type
                            - status
                            - reason
                            - message
                            - lastTransitionTime
                        description: The latest observations of this object.
                    required:
                      - name
                      - clusterSet
          description: A cluster in the fleet. Its name is also the name of its namespace on the hub.
          x-kubernetes-validations:
            - rule: size(self.metadata.name) <= 63 && !self.metadata.name.contains('.')
              message: "metadata.name must be a valid namespace name: at most 63 characters, and no dots"
