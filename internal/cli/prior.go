package cli

import "github.com/spf13/cobra"

func (a *app) prior() *cobra.Command { return &cobra.Command{Use: "prior", Hidden: true} }
